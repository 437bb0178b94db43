"""Private: simulation, the sources' statistics, the Markov chain and winnability."""
