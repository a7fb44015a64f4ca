"""Whether a workspace's formality scorer has learned style, or only its two corpora's topics.

    python benchmarks/style_scorer.py WORKSPACE RATINGS

RATINGS has the columns sentence, score, ratings and domain, as Pavlick and Tetreault's set has.
Within one domain topics differ less, so agreement with people there must come from style. The
rival is a word classifier that tells the workspace's two corpora apart.
"""

import argparse
from pathlib import Path

from columns import read_columns
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tgls.models.device import find_device
from tgls.models.formality import FormalityModel
from tgls.store.layout import FORMAL, LM, SNAPSHOT
from tgls.store.prepared import read_train
from tgls.text.tokenised import detokenise

SENTENCES = 300  # of each domain
# Model-written: each formal sentence has a chatty topic, and each casual one an encyclopaedic one.
CROSSED = {
    "I am very fond of my dog.": "the treaty was signed in 1648 lol, thats sooo long ago",
    "Thank you for the birthday present.": "omg the river flows into the baltic sea!!",
    "My girlfriend and I watched the game.": "dude the census counted like 4,000 ppl",
    "I do not find that joke amusing.": "the album came out in 1994 n it didnt chart",
    "You should ask her to dinner.": "idk but the species lives in peru i guess",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("ratings", type=Path)
    args = parser.parse_args()
    informal, formal = (read_train(args.workspace / path) for path in (SNAPSHOT, FORMAL))
    rival = make_pipeline(
        TfidfVectorizer(token_pattern=r"\w+|\S"), LogisticRegression(max_iter=500)
    )
    rival.fit([*informal, *formal], [0] * len(informal) + [1] * len(formal))
    ours = FormalityModel.load(args.workspace / LM / "masked", find_device(), "fp32")
    rows = read_columns(args.ratings, ["sentence", "score", "ratings", "domain"])
    for name, score in {"scorer": ours.log_probabilities, "rival": rival.decision_function}.items():
        for domain in ("answers", "email"):
            own = [row for row in rows if row["domain"] == domain and row["ratings"]]
            own = own[:: len(own) // SENTENCES][:SENTENCES]
            found = score([detokenise(row["sentence"]) for row in own])
            rho = spearmanr(found, [float(row["score"]) for row in own]).statistic
            print(f"{name}: Spearman {rho:.2f} with the ratings in {domain}")
        pairs = zip(score(list(CROSSED)), score(list(CROSSED.values())), strict=True)
        print(f"{name}: {sum(a > b for a, b in pairs)} of {len(CROSSED)} crossed pairs right")


if __name__ == "__main__":
    main()
