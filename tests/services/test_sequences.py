"""Random sequences of what happens to a workspace, checked against a plain record of them."""

import random
import shutil
from contextlib import suppress

import pytest
from toy import files_under
from toy_registry import (
    PLAIN,
    champion,
    command,
    consider,
    fresh_copy,
    registry,
    settings,
    spoil,
    stored,
    train,
)

from tgls.errors import UserError
from tgls.ops.registry.fetch import cached_folder, fetch
from tgls.ops.registry.publishing import publish

STEPS = ["run"] * 5 + ["promote", "roll_back", "prune", "damage"] * 2
STEPS += ["forget", "erase", "move", "copy"]
NAMES = ["Ada Quill", "Bo Reed", "Cy Vrabel"]


class Team:
    """Works in the workspace, and remembers what should be true of each version."""

    def __init__(self, root, draw):
        self.root, self.draw = root, draw
        self.qualities = {1: 50, 2: 60, 3: 70, 4: 40}
        self.learned, self.forgotten = {2: "Ada Quill"}, set()
        self.reigns, self.withdrawn, self.damaged = [], set(), set()
        self.recalled = set()
        self.originals = {}  # the files of each workspace that was copied

    def run(self):
        quality = max(self.qualities.values()) + 1
        name = self.draw.choice([name for name in [*NAMES, "nobody"] if name not in self.forgotten])
        train(self.root, quality, [*PLAIN, f"Was {name} charged {quality} times?"])
        number = publish(self.root, settings(self.root))
        self.qualities[number], self.learned[number] = quality, name
        try:
            assert consider(self.root, number).promoted
        except UserError as error:
            assert self.reigns[-1] in self.damaged and "are damaged" in str(error)

    def promote(self):
        with suppress(UserError):
            consider(self.root, self.draw.choice(self.versions() or [1]), override="A trial")

    def roll_back(self):
        before = champion(self.root)
        target = before and self.rollback_target()
        assert command(self.root, "rollback") == (0 if target else 2)
        assert champion(self.root) == (target or before)
        self.withdrawn |= {before} if target else set()

    def prune(self):
        target, is_away = self.rollback_target(), self.draw.random() < 0.3
        if is_away:
            (self.root / "mlruns").rename(self.root / "away")
        assert command(self.root, "prune", "--keep", "1") == 0
        if is_away:
            (self.root / "away").rename(self.root / "mlruns")
        assert self.rollback_target() == target

    def forget(self):
        """A barred champion keeps serving."""
        before = champion(self.root)
        self.request(self.name_learned_by(before))
        assert champion(self.root) == before

    def erase(self):
        """With --delete it does not, and the latest fit champion takes its place, if any."""
        before = champion(self.root)
        self.forgotten.add(name := self.name_learned_by(before))
        self.recalled |= set(filter(self.is_barred, self.versions()))
        expected = self.rollback_target() if before in self.recalled else before
        self.request(name, "--delete")
        assert champion(self.root) == expected and self.recalled.isdisjoint(self.versions())

    def name_learned_by(self, number):
        """Or any name, if it learned none."""
        return name if (name := self.learned.get(number)) in NAMES else self.draw.choice(NAMES)

    def request(self, name, *options):
        self.forgotten.add(name)
        (file := self.root.with_name("request.txt")).write_text(name)
        assert command(self.root, "forget", str(file), *options) == 0

    def damage(self):
        number = self.draw.choice(self.reigns[-2:] or [1])
        spoil(self.root / "artifacts/model/model.safetensors")
        if number in self.versions():
            self.damaged.add(number)
            for folder in (stored(self.root, number), self.cached(number))[
                : self.draw.randint(1, 2)
            ]:
                if folder.exists():
                    spoil(folder / "model.safetensors")

    def move(self):
        self.root = self.root.rename(self.root.with_name(f"{self.root.name} moved"))

    def copy(self):
        self.originals[self.root] = files_under(self.root)
        self.root = shutil.copytree(self.root, self.root.with_name(f"{self.root.name} copied"))

    def check(self):
        serving = champion(self.root)
        if serving and [serving] != self.reigns[-1:]:
            assert not self.is_barred(serving) and serving not in self.damaged
            self.reigns.append(serving)
            self.withdrawn.discard(serving)
        if serving:
            try:
                weights = fetch("models:/tgls@champion", self.root) / "model.safetensors"
                assert int(weights.read_bytes()) == self.qualities[serving]
            except UserError as error:
                assert serving in self.damaged and "are damaged" in str(error)
        assert serving not in self.recalled
        for number in filter(self.is_barred, {*self.versions(), *self.recalled} - {serving}):
            with pytest.raises(UserError, match="must be forgotten"):
                fetch(f"models:/tgls/{number}", self.root)

    def rollback_target(self):
        fit = set(self.versions()) - self.withdrawn - self.damaged - {champion(self.root)}
        return next((n for n in reversed(self.reigns) if n in fit and not self.is_barred(n)), None)

    def is_barred(self, number):
        return self.learned.get(number) in self.forgotten

    def versions(self):
        return [version.number for version in registry(self.root).versions()]

    def cached(self, number):
        return cached_folder(registry(self.root).get(number).model_id)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_no_sequence_loses_a_model_or_brings_a_barred_one_back(
    seed, tmp_path_factory, tmp_path, monkeypatch
):
    draw = random.Random(seed)
    team = Team(fresh_copy(tmp_path_factory, tmp_path, monkeypatch), draw)
    for step in ["run", "run", *draw.sample(STEPS, len(STEPS)), "roll_back"]:
        print(step)
        getattr(team, step)()
        team.check()
    assert all(files_under(root) == files for root, files in team.originals.items())
