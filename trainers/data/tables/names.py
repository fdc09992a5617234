"""What people call their columns, and what a value that is no one's text looks like."""

import re

from .labels import normalized

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLITS |= dict.fromkeys(("dev", "val", "valid", "validation"), "validation")


def _any_of(words: str) -> str:
    return "(?:" + "|".join(words.split()) + ")"


_TEXT = _any_of(
    """text review comment sentence message content body tweet utterance query question description feedback
    answer response document abstract headline phrase complaint post sms verbatim surname
    texte texto commentaire comentario kommentar
    文本 评论 評論 评价 内容 內容 正文 句子 问题 描述 留言 反馈 回答 摘要"""
)
_LABEL = _any_of(
    """label class classes classification category categories sentiment intent target topic tag type mood
    emotion polarity language nationality kategorie catégorie categoría etiqueta
    标签 標籤 类别 類別 分类 分類 类型 情感 情绪 意图 主题 标注"""
)
_RATING = _any_of("rating score star grade 评分 星级 打分")
_VERDICT = _any_of("choice reason verdict decision outcome annotation")
_PERSON = _any_of(
    """annotator labeler labeller rater coder reviewer worker agent assignee owner operator author user
    customer sender by 标注员 标注人 客服 用户 客户"""
)
_BOOKKEEPING = _any_of(
    """id uuid index idx number date time timestamp url email file split fold
    编号 序号 单号 日期 时间 链接"""
)
_OTHER = _any_of(
    """name title subject note summary customer user product ticket item author source status input output
    用户 客户 商品 标题 名称 姓名 备注 倾向"""
)

_KNOWN = re.compile(f"(?:(?:{_TEXT}|{_LABEL}|{_RATING}|{_BOOKKEEPING}|{_OTHER})s? ?)+")
# The last word decides: a "review date" is a date, and a "review type" is a type.
_ROLES = {
    role: re.compile(f"(?<![a-z]){words}s?$")
    for role, words in {
        "bookkeeping": _BOOKKEEPING,
        "label": _LABEL,
        "rating": _RATING,
        "text": _TEXT,
        "verdict": _VERDICT,
        "person": f"{_PERSON}(?: ?name)?",
    }.items()
}
_TITLE = re.compile(
    f"(?:(?:{_TEXT}|ticket|e ?mail|mail|issue|article|news|case) ?)?"
    + _any_of("subject title headline summary betreff titel titre objet asunto título 标题 標題")
    + "(?: line)?"
)
_NUMBER_OR_DATE = re.compile(r"[-+#$€£¥]?\.?\d[\d\s.,:/%+\-TZeE年月日]*")


def words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalized("NFKC", name[-200:]))
    return " ".join(re.findall(r"[^\W\d_]+", spaced.casefold()))


def split_in(name: str) -> str | None:
    """The split that a name such as `oos_train` or `news.dev.txt` speaks of."""
    return next((SPLITS[word] for word in words_of(name).split() if word in SPLITS), None)


def is_column_name(cell: str) -> bool:
    """Whether a cell is made only of words that usually head a column."""
    cell = cell.strip()
    if len(cell) > 30 or re.search(r"[.!?。！？]$|\s\d", cell):
        return False
    is_identifier = re.fullmatch(r"\w+_\w+", cell) and role_of(cell) not in ("", "verdict", "person")
    return bool(is_identifier or _KNOWN.fullmatch(words_of(cell)))


def role_of(name: str) -> str:
    """What a column's name says that it holds: a key of `_ROLES`, or nothing."""
    words = words_of(name)
    if words in ("label text", "label name", "class name", "category name", "intent name"):
        return "label"
    return next((role for role, pattern in _ROLES.items() if pattern.search(words)), "")


def is_title(name: str) -> bool:
    """Whether a column's name says that it heads a text. A `job title` or `product title` does not."""
    return bool(_TITLE.fullmatch(words_of(name)))


def is_number_or_date(cell: str) -> bool:
    return bool(_NUMBER_OR_DATE.fullmatch(cell.strip()))
