"""The SB3 and sb3-contrib policy classes that can be imported."""

from typing import NamedTuple


class Sb3Family(NamedTuple):
    algorithms: str
    class_name: str  # the base class of the Mlp, Cnn and MultiInput policies
    outputs: str  # as in `Card.outputs`
    score_layer: str = ""  # the submodule that outputs logits or Q-values
    is_off_policy: bool = False


ACTOR_CRITIC_MODULE = "stable_baselines3.common.policies"
MASKABLE_MODULE = "sb3_contrib.common.maskable.policies"
RECURRENT_MODULE = "sb3_contrib.common.recurrent.policies"
DQN_MODULE = "stable_baselines3.dqn.policies"

SB3_FAMILIES = {
    ACTOR_CRITIC_MODULE: Sb3Family(
        "PPO, A2C, TRPO", "ActorCriticPolicy", "probability", "action_net"
    ),
    MASKABLE_MODULE: Sb3Family(
        "MaskablePPO", "MaskableActorCriticPolicy", "probability", "action_net"
    ),
    RECURRENT_MODULE: Sb3Family(
        "RecurrentPPO", "RecurrentActorCriticPolicy", "probability", "action_net"
    ),
    DQN_MODULE: Sb3Family("DQN", "DQNPolicy", "value", "q_net", is_off_policy=True),
    "sb3_contrib.qrdqn.policies": Sb3Family(
        "QR-DQN", "QRDQNPolicy", "value", "quantile_net", is_off_policy=True
    ),
    "stable_baselines3.sac.policies": Sb3Family(
        "SAC", "SACPolicy", "probability", is_off_policy=True
    ),
    "stable_baselines3.td3.policies": Sb3Family(
        "TD3, DDPG", "TD3Policy", "action", is_off_policy=True
    ),
}
