"""The `paper` profile's parts: the scorers, word edits and GPT-2 generator of Li et al. (2020).

They run in the stages and the annealer of tgls/method, which never imports them.
Eq. 4 is `cross_entropy_loss` in tgls/models/language_losses.py, which also tunes fluency.
"""
