"""Which language does a surname's spelling suggest?"""

from pydantic import Field

from trainers.data.dataset import Dataset
from trainers.data.progress import Progress
from trainers.data.public.sources import SURNAMES, Source
from trainers.data.public.surnames import load_surnames
from trainers.data.public.world_surnames import load_world_surnames
from trainers.nets.options import BiLSTMOptions, ElmanOptions, NgramOptions, TextCNNOptions
from trainers.plans.pretrained import EncoderRecipe
from trainers.training.drafts import Draft
from trainers.training.options import Member, Training
from trainers.training.recipe import Trainer
from trainers.training.session import Session


class SurnameRecipe(EncoderRecipe):
    refit: bool = Field(
        False, description="Once the blend is fitted, train again with the validation names too."
    )

    world: bool = False

    def sources(self) -> list[Source]:
        return [SURNAMES]

    def load_own(self, progress: Progress) -> Dataset:
        return load_world_surnames(progress) if self.world else load_surnames(progress)

    def plan(self, session: Session) -> Draft:
        (task,), members = session.dataset.tasks, self.train_members(session)
        if self.refit:
            pool = task.train + task.validation
            members = [session.refit(f"{m.name}, all names", self.members[m.name], m, pool) for m in members]
        return session.blend(members)


_NETWORKS = Training(epochs=11, schedule="linear", batch_size=128, keep="loss")
_BILSTM = BiLSTMOptions(embedding_size=32, hidden_size=96, embedding_dropout=0.1, dropout=0.3)
_TEXTCNN = TextCNNOptions(
    embedding_size=32, widths=(2, 3, 4), filters=128, embedding_dropout=0.1, dropout=0.3
)
_LETTER_MODEL = NgramOptions(word_order=5, weighting="counts", start="language-model", max_weights=1_500_000)
_COUNTED = Training(epochs=1, learning_rate=1e-5, batch_size=2048)
_ONE_AT_A_TIME = Training(
    epochs=1, balanced_steps=10_000, batch_size=1, optimizer="momentum", validate_every=500, keep="last"
)
_RECIPES = (
    SurnameRecipe(
        name="surname",
        summary="A BiLSTM and a TextCNN over letters, blended with a letter model of each language.",
        seconds=140,
        tokenizer="letters",
        max_tokens=40,
        balance=0.4,
        refit=True,
        members={
            "bilstm": Member(network=_BILSTM, training=_NETWORKS.but(learning_rate=0.012)),
            "textcnn": Member(network=_TEXTCNN, training=_NETWORKS.but(learning_rate=0.01)),
            "ngrams": Member(network=_LETTER_MODEL, training=_COUNTED),
        },
    ),
    SurnameRecipe(
        name="surname-world",
        summary="The same blend on over 50 languages, in their own scripts too.",
        seconds=200,
        world=True,
        tokenizer="characters",
        max_tokens=40,
        balance=0.5,
        unfamiliar_share=0.1,
        unfamiliar_up_to=0.8,  # nearly all of that tenth are in a script that settles their language
        refit=True,
        members={
            "bilstm": Member(
                network=_BILSTM.but(hidden_size=128), training=_NETWORKS.but(learning_rate=0.012, epochs=8)
            ),
            "textcnn": Member(
                network=_TEXTCNN.but(widths=(1, 2, 3, 4)),
                training=_NETWORKS.but(learning_rate=0.01, epochs=8),
            ),
            "ngrams": Member(
                network=_LETTER_MODEL.but(word_order=4, max_weights=1_700_000), training=_COUNTED
            ),
        },
    ),
    SurnameRecipe(
        name="surname-tutorial",
        summary="The tutorial's plain recurrent network, one name a step for 10,000 steps.",
        seconds=50,
        tokenizer="capitalized-letters",
        max_tokens=40,
        members={"elman": Member(network=ElmanOptions(), training=_ONE_AT_A_TIME)},
    ),
)
TRAINER = Trainer(
    "surname",
    _RECIPES,
    {"surname-world": "World: 52 languages", "surname": "The tutorial's 18 languages"},
)
