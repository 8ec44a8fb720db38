"""What the Python client's types refuse. Only mypy reads it, and fails if an error that is ignored here has gone."""

from bursar import Bursar


def refused(bursar: Bursar) -> None:
    bursar.purchase(account="a", offer="sword")  # type: ignore[call-arg]
    bursar.grant(account="a", key="k", assets={"gold": 1.5})  # type: ignore[dict-item]
    bursar.transfer(account="a", key="k", moves=[{"from": "a"}])  # type: ignore[typeddict-item]
    print(bursar.balance(account="a")["balances"])  # type: ignore[typeddict-item]
