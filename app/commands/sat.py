"""`intently sat`"""

from .prove import deciding_command

command = deciding_command(
    False,
    """Find a model in which a formula holds somewhere, or prove that there is none.

    Given a .bdi file, it does so for each of its checks.

    Try: intently sat "Goal(a, F p) & Bel(a, G !p)"
    """,
)
