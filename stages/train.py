"""Train one system, from the warm-up model if there is one."""

import numpy as np

from stages import AUXILIARY, LEXICONS, MODELS, TOKENS, Stage, run
from stages.phase import Phase
from xsum.config import FROM_SCRATCH, PIPELINES, SUPERVISED, UNIFIED, Params
from xsum.files import skipped
from xsum.lexicon.table import Lexicon
from xsum.model.network import Network
from xsum.tokens.store import Split, full_vocabulary, pool_vocabulary
from xsum.training import baselines, systems
from xsum.training.multitask import multitask
from xsum.training.pretraining import pretraining
from xsum.training.recipe import Recipe
from xsum.training.reinforcement import reinforced
from xsum.training.rewards import reward
from xsum.training.teaching import teacher_student


def ours(
    system: str, params: Params, network: Network, data: systems.Material, lexicon: Lexicon
) -> list[Recipe]:
    if system == "unsupervised":
        return [systems.unsupervised(data, params.unsupervised, lexicon)]
    plain, given = systems.supervised(data, params.supervised, lexicon), AUXILIARY / system
    if system == "reinforced":
        rewards = {name: reward(name, given, data.vocabulary) for name in params.reinforced.rewards}
        return reinforced(plain, data, params.reinforced, rewards)
    if system == "multitask":
        tasks = {
            path.name: Split.open(path, data.vocabulary, pool=False)[0]
            for path in sorted(given.glob("*/"))
        }
        return [multitask(plain, data, params.multitask, tasks, network, params.training.dropout)]
    return [plain]


def baseline(
    stage: Stage, network: Network, data: systems.Material, lexicon: Lexicon, early: int
) -> list[Recipe]:
    """`early` is the number of the warm-up's steps that it has yet to spend."""
    system, steps, dropout = stage.system, stage.settings["steps"], stage.params.training.dropout
    if system == "unified-clwe" and not network.reader:  # which has given it better ones
        baselines.embed(network, np.load(LEXICONS / system / "vectors.npy"))
    if system in UNIFIED + PIPELINES:
        return [systems.monolingual(system, data, early + steps)]
    if system == "xlm":
        return [pretraining(data, early), baselines.direct(system, data, steps)]
    plain = baselines.direct(system, data, early + steps)
    if system == "teacher-student":
        return [teacher_student(plain, data, network, lexicon)]
    if system == "pseudo":
        return [plain]
    tasks = data.within if system == "cls-ms" else data.translations
    return [baselines.second_decoder(plain, data, tasks, network, dropout)]


def main(stage: Stage) -> None:
    params, system, warmup = stage.params, stage.system, MODELS / "warmup"
    with Phase(stage, system) as phase:
        if not stage.settings:
            return phase.skip(f"{system} needs no training.")
        warmed = not (params.model.init or skipped(warmup))
        if not warmed and system in (*UNIFIED, "xlm", "teacher-student"):
            return phase.skip(f"{system} is built on the warm-up's steps, and there were none.")
        early = params.warmup.steps if warmed and system in FROM_SCRATCH else 0
        pool = system in (*UNIFIED, "unsupervised")
        vocabulary = pool_vocabulary(TOKENS) if pool else full_vocabulary(TOKENS)
        network = phase.start(vocabulary, pool, None if early else warmup)
        lexicon = Lexicon.load(LEXICONS / system / "lexicon.tsv")
        if network.pointer:
            # A model from model.init has a lexicon, which a smaller corpus must not undo.
            better_known = vocabulary.as_common_as(network.vocabulary)
            lexicon = network.pointer.lexicon(network.vocabulary).renewed(lexicon, better_known)
            network.pointer.learn(lexicon, network.vocabulary)
        data = phase.material(TOKENS, network.to(phase.device), pool)
        if system in (*SUPERVISED, "unsupervised"):
            phase.train(network, *ours(system, params, network, data, lexicon))
        else:
            phase.train(network, *baseline(stage, network, data, lexicon, early))


if __name__ == "__main__":
    run(main)
