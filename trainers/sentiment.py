"""Is a text positive or negative? Trained on IMDB's reviews, and on everyday text."""

from trainers.encoders.store import ENGLISH, MULTILINGUAL
from trainers.nets.options import BiLSTMOptions, NgramOptions, TextCNNOptions
from trainers.plans.reviews import NGRAMS, ReviewRecipe
from trainers.plans.tuned_reviews import TunedReviewRecipe
from trainers.plans.wide import WideRecipe
from trainers.training.options import Member, Training
from trainers.training.recipe import Trainer

_SOFT = Training(schedule="linear", soft_labels=True)
_GLOVE = BiLSTMOptions(vectors="glove", vocabulary_size=400_000, layers=2, memory_span=200)

_EVERYDAY_NGRAMS = Member(
    network=NgramOptions(min_count=3),
    training=Training(
        schedule="linear", epochs=4, learning_rate=0.05, epsilon=1e-5, keep="last", batch_size=256
    ),
)
_BILSTM = Member(
    network=BiLSTMOptions(vectors="learned", hidden_size=96, embedding_dropout=0.25, dropout=0.3),
    training=_SOFT.but(
        epochs=2, learning_rate=0.004, batch_size=128, batch_tokens=8192, crop_tokens=400, word_dropout=0.05
    ),
)
_TUTORIAL = Member(
    network=_GLOVE.but(hidden_size=256, pooling="final", single_logit=True),
    training=Training(epochs=3, keep="loss"),
)
_D2L = Member(
    network=_GLOVE.but(freeze_vectors=True, min_count=5, hidden_size=100, pooling="ends"),
    training=Training(epochs=5, learning_rate=0.01),
)
_STAIRS = Training(schedule="staircase", learning_rate=0.003, decay_steps=200, decay_rate=0.7)
_TEXTRNN = Member(
    network=BiLSTMOptions(vectors="learned", hidden_size=64, pooling="mean", output_dropout=0.5),
    training=_STAIRS.but(epochs=2, l2=1e-6, clip_norm=5.0, validate_every=175, keep_last=3),
)
_TEXTCNN = Member(
    network=TextCNNOptions(vectors="learned", dropout=0.5),
    training=Training(epochs=3, learning_rate=0.002, schedule="linear", batch_size=50),
)
_BLEND = ReviewRecipe(
    name="sentiment",
    summary="A BiLSTM on word vectors learned from IMDB, blended with an n-gram model.",
    seconds=300,
    max_tokens=1500,
    short_texts=True,
    calibrate_by_length=True,
    composed_phrases=24_000,
    members={"bilstm": _BILSTM.trained_with(vector_rate=0.25), "ngrams": NGRAMS},
)
_RECIPES = (
    _BLEND,
    _BLEND.but(
        name="sentiment-best",
        summary="The shipped model: the same, with everyday text, a teacher and self-training.",
        seconds=2200,
        taught_sentences=70_000,
        everyday_text=True,
        no_opinion_below=0.65,
        most_on_short={"ngrams": 0.5},  # they take "never awful" for awful
        self_training=1,
        members={
            "bilstm": _BILSTM.but(network=_BILSTM.network.but(vocabulary_size=38_000)).trained_with(
                vector_rate=0.6, adversarial=0.8
            ),
            "ngrams": NGRAMS,
        },
    ),
    TunedReviewRecipe.model_validate(
        dict(_BLEND)
        | {
            "name": "sentiment-encoder",
            "summary": "The BiLSTM and n-grams, blended with an encoder that is fine-tuned on reviews.",
            "encoder": ENGLISH,
            "validation_percent": 3,
        }
    ),
    WideRecipe(
        name="sentiment-wide",
        summary="Negative, neutral or positive in everyday English: a fine-tuned encoder with n-grams.",
        seconds=450,
        encoder=ENGLISH,
        encoder_role="partner",
        tune_epochs=2,
        members={"ngrams": _EVERYDAY_NGRAMS},
    ),
    WideRecipe(
        name="sentiment-multilingual",
        summary="The same three classes in 50 languages: heads on a multilingual encoder.",
        seconds=160,
        encoder=MULTILINGUAL,
        other_languages=True,
        members={"ngrams": _EVERYDAY_NGRAMS},
    ),
    ReviewRecipe(
        name="sentiment-quick",
        summary="A linear model on hashed, naive-Bayes-weighted word 1–3-grams.",
        seconds=15,
        max_tokens=3000,
        validation_percent=4,
        members={"ngrams": NGRAMS},
    ),
    ReviewRecipe(
        name="sentiment-tutorial",
        summary="MindSpore's tutorial: a 2-layer BiLSTM of 256 on trainable GloVe.",
        seconds=2800,
        max_tokens=500,
        validation_percent=30,
        members={"bilstm": _TUTORIAL},
    ),
    ReviewRecipe(
        name="sentiment-d2l",
        summary="Dive into Deep Learning: a 2-layer BiLSTM of 100 on frozen GloVe.",
        seconds=1400,
        max_tokens=500,
        validation_percent=5,
        members={"bilstm": _D2L},
    ),
    ReviewRecipe(
        name="sentiment-textrnn",
        summary="TextRNN: one BiLSTM layer averaged over time, with L2, decay and clipping.",
        seconds=240,
        max_tokens=500,
        members={"bilstm": _TEXTRNN},
    ),
    ReviewRecipe(
        name="sentiment-textcnn",
        summary="Kim's TextCNN: 100 filters each of widths 3, 4 and 5.",
        seconds=220,
        members={"textcnn": _TEXTCNN},
    ),
)
TRAINER = Trainer(
    "sentiment",
    _RECIPES,
    {
        "sentiment": "Shipped model",
        "sentiment-wide": "Wide English, with Neutral",
        "sentiment-multilingual": "Multilingual, with Neutral",
    },
)
