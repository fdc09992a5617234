"""Which language does a surname's spelling suggest?"""

from trainers.data.dataset import Dataset
from trainers.data.progress import Progress
from trainers.data.sources import SURNAMES, Source
from trainers.data.surnames import load_surnames
from trainers.engine.recipe import Recipe, Trainer
from trainers.engine.training import Member, Training
from trainers.nets.options import BiLSTMOptions, ElmanOptions, NgramOptions, TextCNNOptions


class SurnameRecipe(Recipe):
    def sources(self) -> list[Source]:
        return [SURNAMES]

    def load_own(self, progress: Progress) -> Dataset:
        return load_surnames(progress)


TRAINER = Trainer(
    "surname",
    (
        SurnameRecipe(
            name="surname",
            summary="A BiLSTM and a TextCNN over letters, blended with a letter model of each language.",
            seconds=60,
            tokenizer="letters",
            max_tokens=40,
            balance=0.4,
            members={
                "bilstm": Member(
                    network=BiLSTMOptions(
                        embedding_size=32, hidden_size=96, embedding_dropout=0.1, dropout=0.3
                    ),
                    training=Training(
                        epochs=11, learning_rate=0.012, schedule="linear", batch_size=128, keep="loss"
                    ),
                ),
                "textcnn": Member(
                    network=TextCNNOptions(
                        embedding_size=32, widths=(2, 3, 4), filters=128, embedding_dropout=0.1, dropout=0.3
                    ),
                    training=Training(
                        epochs=11, learning_rate=0.01, schedule="linear", batch_size=128, keep="loss"
                    ),
                ),
                "ngrams": Member(
                    network=NgramOptions(
                        word_order=5, weighting="counts", start="language-model", max_weights=1_500_000
                    ),
                    training=Training(epochs=1, learning_rate=1e-5, batch_size=2048),
                ),
            },
        ),
        SurnameRecipe(
            name="surname-tutorial",
            summary="The tutorial's plain recurrent network, one name a step for 10,000 steps.",
            seconds=50,
            tokenizer="capitalized-letters",
            max_tokens=40,
            members={
                "elman": Member(
                    network=ElmanOptions(),
                    training=Training(
                        epochs=1,
                        balanced_steps=10_000,
                        batch_size=1,
                        optimizer="momentum",
                        validate_every=500,
                        keep="last",
                    ),
                )
            },
        ),
    ),
)
