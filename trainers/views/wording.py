"""What stands beside the shipped models' answers."""

TITLES = {
    "SST-1": "Five grades (SST-1)",
    "SST-2": "Polarity (SST-2)",
    "SUBJ": "Subjectivity (SUBJ)",
    "IMDB": "As a review (IMDB)",
}
SURNAME_CAVEAT = "This is a guess about spelling, not about a person or where they are from."
