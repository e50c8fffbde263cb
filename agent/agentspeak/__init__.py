"""An interpreter for AgentSpeak that follows Jason 3.3, with states that never change.

`cycle` takes one reasoning cycle of one agent, on a `Circumstance`, and `minds` keeps each state once.
`system` puts the agents and their `environment` together, behind the same protocol as the reference agent.
`reduction` merges the cycles that nobody else can notice.
"""
