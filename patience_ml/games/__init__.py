"""Private: the games' rules, engines, solvers and features. `catalogue` lists the games."""
