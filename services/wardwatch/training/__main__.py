"""Rebuilds the shipped bundle from the simulator alone."""

from wardwatch.cli.progress import stages
from wardwatch.traffic.model import SHIPPED
from wardwatch.training.recipe import SHIPPED_SCENES, train

if __name__ == "__main__":
    with stages() as progress:
        bundle = train(SHIPPED_SCENES, 0, progress)
    bundle.save(SHIPPED)
    print(f"{SHIPPED.name}: {bundle.id}, {len(bundle.content):,} bytes")
