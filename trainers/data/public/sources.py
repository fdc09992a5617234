"""The public data that TextLab can fetch: addresses, checksums and what each archive holds."""

import os
from dataclasses import dataclass

CHINA = "https://mindspore-website.obs.myhuaweicloud.com/notebook/datasets"
HUB = "https://huggingface.co"
GITHUB = "https://raw.githubusercontent.com"
CORNELL = "https://www.cs.cornell.edu/people/pabo/movie-review-data"


@dataclass(frozen=True)
class Mirror:
    url: str
    sha256: str | None = None  # None where no hash is published: the contents are checked instead

    @property
    def address(self) -> str:
        """With the Hub's mirror in the Hub's place, if the user has named one."""
        return self.url.replace(HUB, os.environ.get("HF_ENDPOINT", "").rstrip("/") or HUB)


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    filename: str
    megabytes: float
    mirrors: tuple[Mirror, ...]
    unpacked: tuple[str, ...] = ()  # files or folders that it unpacks to
    members: str = ""  # a pattern for the end of the paths that are read
    member_count: int = 0


def _only_at(url: str, sha256: str) -> tuple[Mirror]:
    return (Mirror(url, sha256),)


IMDB = Source(
    "imdb",
    "IMDB reviews",
    "aclImdb_v1.tar.gz",
    84,
    (
        Mirror(
            "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
            "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
        ),
        Mirror(f"{CHINA}/aclImdb_v1.tar.gz"),
    ),
    ("aclImdb",),
    r"(train|test)/(pos|neg|unsup)/\d+_\d+\.txt|train/urls_(pos|neg)\.txt",
    100_002,
)
SURNAMES = Source(
    "surnames",
    "surnames",
    "data.zip",
    2.9,
    (
        Mirror(
            "https://download.pytorch.org/tutorial/data.zip",
            "fb317e80248faeb62dc25ef3390ae24ca34b94e276bbc5141fd8862c2200bff5",
        ),
        Mirror(
            "https://mindspore-website.obs.cn-north-4.myhuaweicloud.com"
            "/notebook/datasets/intermediate/data.zip"
        ),
    ),
    ("data/names", "names"),
    r"names/[A-Za-z]+\.txt",
    18,
)
SST = Source(
    "sst",
    "the Stanford Sentiment Treebank",
    "trainDevTestTrees_PTB.zip",
    0.8,
    _only_at(
        "https://nlp.stanford.edu/sentiment/trainDevTestTrees_PTB.zip",
        "5c613a4f673fc74097d523a2c83f38e0cc462984d847b82c7aaf36b01cbbbfcc",
    ),
    ("trees",),
    r"trees/(train|dev|test)\.txt",
    3,
)
SUBJ = Source(
    "subj",
    "the subjectivity sentences",
    "rotten_imdb.tar.gz",
    0.5,
    _only_at(
        f"{CORNELL}/rotten_imdb.tar.gz", "985e501fbe891f050e2134be6d4cdb79e955435e240ea8f238b3fdb92ed839aa"
    ),
    ("rotten_imdb", "quote.tok.gt9.5000", "plot.tok.gt9.5000"),
    r"(quote|plot)\.tok\.gt9\.5000",
    2,
)
MR = Source(
    "mr",
    "the movie review sentences",
    "rt-polaritydata.tar.gz",
    0.5,
    _only_at(
        f"{CORNELL}/rt-polaritydata.tar.gz",
        "a05befe52aafda71d458d188a1c54506a998b1308613ba76bbda2e5029409ce9",
    ),
    ("rt-polaritydata",),
    r"rt-polarity\.(pos|neg)",
    2,
)
GLOVE = Source(
    "glove",
    "GloVe 6B word vectors",
    "glove.6B.zip",
    862,
    (
        Mirror(
            "https://downloads.cs.stanford.edu/nlp/data/glove.6B.zip",
            "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
        ),
        Mirror(
            f"{HUB}/stanfordnlp/glove/resolve/main/glove.6B.zip",
            "6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
        ),
        Mirror(f"{CHINA}/glove.6B.zip"),
    ),
    (),
    r"glove\.6B\.(50|100|200|300)d\.txt",
    4,
)
DYNASENT = Source(
    "dynasent",
    "DynaSent",
    "dynasent-v1.1.zip",
    20,
    (Mirror(f"{GITHUB}/cgpotts/dynasent/707b6208978bfe7ff251a0c3263c9f0552c27b48/dynasent-v1.1.zip"),),
    ("dynasent-v1.1",),
    r"dynasent-v1\.1-round0[12]-[a-z]+-(dev|test)\.jsonl",
    4,
)
GOEMOTIONS = Source(
    "goemotions",
    "GoEmotions",
    "goemotions-train.tsv",
    3.5,
    _only_at(
        f"{GITHUB}/google-research/google-research/master/goemotions/data/train.tsv",
        "1c254a142be5c00e80d819b9ae1bbd36d94b2eeb8f4b1271846508d57e57d9c5",
    ),
    ("goemotions",),
)
CLINC = Source(
    "clinc",
    "CLINC150",
    "clinc150-data_full.json",
    2.5,
    _only_at(
        f"{GITHUB}/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data/data_full.json",
        "36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0",
    ),
)
BANKING = Source(
    "banking",
    "Banking77",
    "banking77-train.csv",
    0.9,
    _only_at(
        f"{GITHUB}/PolyAI-LDN/task-specific-datasets/master/banking_data/train.csv",
        "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
    ),
)

SOURCES = {
    source.name: source
    for source in (IMDB, SURNAMES, SST, SUBJ, MR, GLOVE, DYNASENT, GOEMOTIONS, CLINC, BANKING)
}
