"""CartPole, MountainCar and FrozenLake: Gymnasium's dynamics with Arena's scores and views."""
