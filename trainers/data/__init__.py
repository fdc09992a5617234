"""Downloads, tables, tokenizers, word vectors, splits and batches. No MindSpore here."""
