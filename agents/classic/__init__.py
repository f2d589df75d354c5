"""The agents of CartPole, MountainCar and FrozenLake."""
