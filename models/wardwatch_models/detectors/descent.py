"""The training loop of every network."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.optim import SGD, AdamW, Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, ReduceLROnPlateau, StepLR

from wardwatch_models.settings import Settings
from wardwatch_models.training.examples import Examples, Progress

if TYPE_CHECKING:
    from wardwatch_models.detectors.model import Model

_MOMENTUM = 0.93
_LOWEST_RATE = 1e-5
_STEP_EPOCHS = 5
_WARM_UP = 0.05  # share of the updates
_CHUNK = 4096


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Makes PyTorch repeatable inside the block. One thread fixes the order of sums, and suits layers this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def descend(model: "Model", rows: Examples, validation: Examples, seed: int, progress: Progress) -> None:
    settings = model.settings
    batches = math.ceil(len(rows) / settings.batch_size)
    epochs = max(settings.epochs, math.ceil(settings.min_updates / batches))
    watching = len(validation) > 0 and (settings.patience > 0 or settings.schedule == "plateau")
    with seeded(seed):
        model.to(device())
        x, y, weight = _tensors(rows)
        optimiser = _optimiser(model, settings)
        schedule = _schedule(optimiser, settings, epochs * batches)
        best, best_epoch, best_state = math.inf, 0, None
        for epoch in range(epochs):
            model.train()
            for batch in torch.randperm(len(rows)).to(device()).tensor_split(batches):
                optimiser.zero_grad()
                model.loss(x[batch], y[batch], weight[batch], rows.benign).backward()
                optimiser.step()
                if isinstance(schedule, LambdaLR):
                    schedule.step()
            if isinstance(schedule, StepLR):
                schedule.step()
            progress("Detector", (epoch + 1) / epochs)
            if not watching:
                continue
            loss = _validation_loss(model, validation)
            if isinstance(schedule, ReduceLROnPlateau):
                schedule.step(loss)
            if loss < best:
                best, best_epoch, best_state = loss, epoch, copy.deepcopy(model.state_dict())
            elif 0 < settings.patience <= epoch - best_epoch and epoch * batches >= settings.min_updates:
                break
        if best_state and settings.patience:
            model.load_state_dict(best_state)
        model.cpu().eval()
    progress("Detector", 1)


def _tensors(rows: Examples) -> list[Tensor]:
    return [torch.from_numpy(part).to(device()) for part in (rows.x, rows.y, rows.weight)]


def _optimiser(model: "Model", settings: Settings) -> Optimizer:
    if settings.optimiser == "sgd":
        return SGD(model.parameters(), settings.learning_rate, _MOMENTUM, weight_decay=settings.weight_decay)
    return AdamW(model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True)


def _schedule(optimiser: Optimizer, settings: Settings, updates: int) -> LRScheduler:
    if settings.schedule == "plateau":
        return ReduceLROnPlateau(optimiser, factor=0.5, patience=1, min_lr=_LOWEST_RATE)
    if settings.schedule == "step":
        return StepLR(optimiser, _STEP_EPOCHS, gamma=0.1)
    return LambdaLR(
        optimiser, lambda done: min((done + 1) / (_WARM_UP * updates), (1 + math.cos(math.pi * done / updates)) / 2)
    )


def _validation_loss(model: "Model", rows: Examples) -> float:
    model.eval()
    with torch.no_grad():
        chunks = zip(*(part.split(_CHUNK) for part in _tensors(rows)), strict=True)
        return sum(float(model.loss(x, y, weight, rows.benign)) * len(y) for x, y, weight in chunks) / len(rows)
