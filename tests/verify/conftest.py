import pytest

from gitmem.admit import validate
from gitmem.cards.card import Card
from gitmem.git.checkout import Checkout
from gitmem.verify.capture import capture
from gitmem.verify.judge import check
from tests.sandbox import Clone


class Texts(Checkout):
    """A checkout of some texts, for tables that need no git."""

    def __init__(self, repo, texts):
        super().__init__(repo)
        self.texts = texts

    def _list(self, paths):
        return [(path, "") for path in self.texts]

    def _grep(self, words):
        return None

    def read(self, path):
        return self.texts.get(path)


def card_on(name, code, text="Mind this."):
    """A stored card on the lines of `code` that end in «, and the code without those marks."""
    rows = [row for row, line in enumerate(code.split("\n"), 1) if line.endswith("«")]
    code = code.replace("«", "")
    return validate(Card(text, anchors=((capture(name, code, rows[0], rows[-1]),),))), code


@pytest.fixture(scope="session")
def empty_repo(tmp_path_factory):
    return Clone.create(tmp_path_factory.mktemp("verify") / "repo").repo


@pytest.fixture
def finding(empty_repo):
    """The finding for a card in a checkout with one file and no history."""
    return lambda card, name, code: check([card], Texts(empty_repo, {name: code}))[0]
