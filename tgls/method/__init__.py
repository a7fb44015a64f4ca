"""The method: Algorithm 1 of the paper, which makes the starter better on one corpus.

Read it in this order:

    stages/algorithm.py  the algorithm's lines, as the table of stages
    search.py            one search: where it starts, what it maximises, and its negatives
    objective.py         Eq. 1, a product of the scorers in scorers.py. The critic's soundness
                         takes the place of Eq. 2 and 3, which are in paper/scorers.py.
    anneal.py            Algorithm 2, which moves by the edits in edits.py
    searcher.py          which of the sentences that annealing visited are kept
    lessons.py           what the generator is to learn from those
    losses.py            Eq. 4 and Eq. 5
    learning.py          the generator's training, and the critic's

twins.py finds the corpus's offers, and style.py trains formality's scorer.
priming.py made the starter. The paper's own scorers, edits and generator are in tgls/paper.
"""
