"""Surnames in many languages and scripts: the tutorial's, Faker's, Mimesis's and our own."""

import json
import unicodedata
from importlib import import_module
from importlib.resources import files

import regex
from anyascii import anyascii

from trainers.data.cache import digest
from trainers.data.dataset import Dataset, Examples
from trainers.data.progress import Progress
from trainers.data.public.everyday import WRITTEN
from trainers.data.public.surnames import load_surnames, split_by_spelling

# The most names of a language, so that long lists do not drown short ones; and of a widespread one.
_MOST_NAMES, _MOST_WIDESPREAD = 500, 1300
_WIDESPREAD = {"Arabic", "English", "French", "German", "Italian", "Japanese", "Russian", "Spanish"}
# For each language, its locales in Faker, and in Mimesis. Those of a country's many peoples are left out.
_LOCALES = {
    "Akan": ("tw_GH", ""),
    "Arabic": ("ar_AA fr_DZ", "ar-eg ar-sy"),
    "Armenian": ("hy_AM", ""),
    "Bengali": ("bn_BD", ""),
    "Bulgarian": ("bg_BG", ""),
    "Chinese": ("zh_CN zh_TW", "zh"),
    "Croatian": ("hr_HR", "hr"),
    "Czech": ("cs_CZ", "cs"),
    "Danish": ("da_DK", "da"),
    "Dutch": ("nl_NL", "nl-be"),
    "English": ("en", ""),
    "Estonian": ("et_EE", ""),
    "Finnish": ("fi_FI", "fi"),
    "French": ("fr_FR fr_CA", "fr"),
    "Georgian": ("ka_GE", ""),
    "German": ("de_DE de_AT", "de"),
    "Greek": ("el_GR", "el"),
    "Hebrew": ("he_IL", ""),
    "Hindi": ("hi_IN mr_IN", ""),
    "Hungarian": ("hu_HU", "hu"),
    "Italian": ("it_IT", ""),
    "Japanese": ("ja_JP", "ja"),
    "Korean": ("ko_KR", "ko"),
    "Latvian": ("lv_LV", ""),
    "Lithuanian": ("lt_LT", ""),
    "Norwegian": ("no_NO", "no"),
    "Persian": ("fa_IR", "fa"),
    "Polish": ("", "pl"),
    "Portuguese": ("pt_PT pt_BR", "pt pt-br"),
    "Romanian": ("ro_RO", ""),
    "Russian": ("ru_RU", ""),
    "Spanish": ("es_ES", "es"),
    "Swedish": ("sv_SE", ""),
    "Thai": ("en_TH th_TH", ""),
    "Turkish": ("tr_TR", "tr"),
    "Ukrainian": ("uk_UA", ""),
    "Yoruba": ("yo_NG", ""),
}
# These lists come from registers of everyone who lives in a country. They keep only what no other claims.
_MIXED = {"Danish", "Dutch", "English", "French", "German", "Portuguese", "Russian", "Swedish", "Czech"}
# Never trained on, so that they can show what a model makes of a visitor's first tries.
_PROBES = {"johansson", "kovacs", "erdogan", "sharma", "okonkwo", "mohammed"}
_HAS_ROMAN_FORM = regex.compile(
    r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}\p{Hiragana}\p{Katakana}]"
)
_HAN = regex.compile(r"\p{Han}")
_KATAKANA = {point: point + 0x60 for point in range(0x3041, 0x3097)}


def load_world_surnames(progress: Progress) -> Dataset:
    common, others = _our_list(), _public_lists(progress)
    owners: dict[str, set[str]] = {}
    for lists in (common, {language: others[language] for language in others.keys() - _MIXED}):
        for language, names in lists.items():
            for name in names:
                owners.setdefault(_romanized(name), set()).add(language)
    languages, pairs = sorted(common.keys() | others.keys()), []
    for number, language in enumerate(languages):
        own = [
            name for name in others.get(language, []) if language in owners.get(_romanized(name), {language})
        ]
        most = _MOST_WIDESPREAD if language in _WIDESPREAD else _MOST_NAMES
        names = list(dict.fromkeys([*common.get(language, []), *own]))[:most]
        pairs += [
            (form, number)
            for name in names
            if _romanized(name) not in _PROBES
            for form in _forms(name, language)
        ]
    examples = Examples.of(dict.fromkeys(pairs))
    task = split_by_spelling(examples, languages, list(map(_romanized, examples.texts)))
    credit = (
        "Surnames from the PyTorch tutorials (Sean Robertson), Faker and Mimesis, and a model-labelled list"
    )
    return Dataset([task], credit)


def _romanized(name: str) -> str:
    return anyascii(regex.sub("ο[υύ]", "ou", name.lower())).lower()


def _forms(name: str, language: str) -> list[str]:
    """As it is written at home, and as it is typed elsewhere."""
    forms = [name, name.translate(_KATAKANA)]
    if not name.isascii() and (_HAS_ROMAN_FORM.match(name) or (language == "Chinese" and _HAN.match(name))):
        forms.append(_romanized(name).replace("'", "").title())
    return forms


def _our_list() -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for line in (WRITTEN / "surnames.txt").read_text(encoding="utf-8").splitlines():
        language, _, names = line.partition(":")
        lists.setdefault(language, []).extend(names.split())
    return lists


def _public_lists(progress: Progress) -> dict[str, list[str]]:
    """Faker's lists hold the commonest names, so they come first. Most lists come sorted."""
    (tutorial,) = load_surnames(progress).tasks
    everything, lists = tutorial.everything(), {}
    for language in _LOCALES.keys() | set(tutorial.labels):
        in_faker, in_mimesis = map(str.split, _LOCALES.get(language, ("", "")))
        rest = [name for locale in in_mimesis for name in _from_mimesis(locale)]
        if language in tutorial.labels:
            rest += everything.where(everything.labels == tutorial.labels.index(language)).texts
        first = [name for locale in in_faker for name in _from_faker(locale)]
        lists[language] = [*_shuffled(first), *_shuffled(rest)]
    return lists


def _shuffled(names: list[str]) -> list[str]:
    tidy = {unicodedata.normalize("NFC", name.strip()) for name in names}
    return sorted(
        (name.title() if name.isupper() else name for name in tidy), key=lambda name: digest([name])
    )


def _from_faker(locale: str) -> list[str]:
    provider = import_module(f"faker.providers.person.{locale}").Provider
    main = "last_names_est" if locale == "et_EE" else "last_names"  # the whole list is a quarter Russian
    return [
        name
        for kind in (main, "last_kana_names", "last_romanized_names")
        for name in getattr(provider, kind, ())
    ]


def _from_mimesis(locale: str) -> list[str]:
    names = json.loads((files("mimesis") / "datasets" / locale / "person.json").read_bytes())["surnames"]
    return names if isinstance(names, list) else [*names["female"], *names["male"]]
