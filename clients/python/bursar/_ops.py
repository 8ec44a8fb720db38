"""Made by generate.py from the OpenAPI file."""

from __future__ import annotations

import abc
from collections.abc import Iterator, Mapping
from typing import Any, cast

from . import types


def given(op: str, arguments: Mapping[str, object]) -> dict[str, object]:
    fields = {name: value for name, value in arguments.items() if name != "self" and value is not None}
    return fields | {"op": op}


class Ops(abc.ABC):
    @abc.abstractmethod
    def send(self, request: Mapping[str, object]) -> Any: ...

    @abc.abstractmethod
    def pages(self, request: Mapping[str, object]) -> Iterator[Any]: ...

    def grant(
        self,
        *,
        account: str,
        key: str | None,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        payment: types.Payment | None = None,
        assets: dict[str, int] | None = None,
        new_items: list[types.NewItem] | None = None,
    ) -> types.Written | types.Failure:
        """Add assets, and make items."""
        return cast('types.Written | types.Failure', self.send(given('grant', locals())))

    def spend(
        self,
        *,
        account: str,
        key: str | None,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        assets: dict[str, int] | None = None,
        items: list[types.ItemRef] | None = None,
    ) -> types.Written | types.Failure:
        """Remove assets and items, all or none."""
        return cast('types.Written | types.Failure', self.send(given('spend', locals())))

    def purchase(
        self,
        *,
        account: str,
        key: str | None,
        offer: str | int,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        quantity: int | None = None,
        expected_price: dict[str, int] | None = None,
        items: list[types.ItemRef] | None = None,
    ) -> types.Written | types.Failure:
        """Buy an offer at the catalog's price."""
        return cast('types.Written | types.Failure', self.send(given('purchase', locals())))

    def reward(
        self,
        *,
        account: str,
        reward: str | int,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        source: str | int | None = None,
        quantity: int | None = None,
        payment: types.Payment | None = None,
    ) -> types.Written | types.Failure:
        """Grant a reward once for each source, or once a period."""
        return cast('types.Written | types.Failure', self.send(given('reward', locals())))

    def refund(
        self,
        *,
        account: str,
        key: str | None,
        of: str,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        partial: bool | None = None,
        debt: bool | None = None,
        quantity: int | None = None,
        restore: bool | None = None,
    ) -> types.Written | types.Failure:
        """Reverse a transaction, or some of its units, once."""
        return cast('types.Written | types.Failure', self.send(given('refund', locals())))

    def adjust(
        self,
        *,
        account: str,
        key: str | None,
        reason: str,
        changes: dict[str, int],
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        plan: dict[str, Any] | None = None,
    ) -> types.Written | types.Failure:
        """Correct balances."""
        return cast('types.Written | types.Failure', self.send(given('adjust', locals())))

    def transfer(
        self,
        *,
        account: str,
        key: str | None,
        moves: list[types.Move],
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
    ) -> types.Written | types.Failure:
        """Give or trade, all moves or none."""
        return cast('types.Written | types.Failure', self.send(given('transfer', locals())))

    def freeze(
        self,
        *,
        account: str,
        key: str | None,
        reason: str,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        all: bool | None = None,
    ) -> types.Written | types.Failure:
        """Bar spending, purchases, transfers, edits, holds and captures."""
        return cast('types.Written | types.Failure', self.send(given('freeze', locals())))

    def unfreeze(
        self,
        *,
        account: str,
        key: str | None,
        reason: str,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
    ) -> types.Written | types.Failure:
        """Lift a freeze."""
        return cast('types.Written | types.Failure', self.send(given('unfreeze', locals())))

    def edit(
        self,
        *,
        account: str,
        key: str | None,
        item: str,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        revision: int | None = None,
        data: str | None = None,
        bound: bool | None = None,
    ) -> types.Written | types.Failure:
        """Change an item's data or binding."""
        return cast('types.Written | types.Failure', self.send(given('edit', locals())))

    def hold(
        self,
        *,
        account: str,
        key: str | None,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        assets: dict[str, int] | None = None,
        items: list[types.ItemRef] | None = None,
        lasts: str | None = None,
        until: str | None = None,
        to: str | int | None = None,
    ) -> types.Written | types.Failure:
        """Set assets and items aside."""
        return cast('types.Written | types.Failure', self.send(given('hold', locals())))

    def capture(
        self,
        *,
        account: str,
        key: str | None,
        of: str,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        to: str | int | None = None,
        spend: bool | None = None,
        assets: dict[str, int] | None = None,
    ) -> types.Written | types.Failure:
        """End the account's hold, and give its goods to another account or spend them."""
        return cast('types.Written | types.Failure', self.send(given('capture', locals())))

    def release(
        self,
        *,
        account: str,
        key: str | None,
        of: str,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
    ) -> types.Written | types.Failure:
        """End the account's hold, and return its goods."""
        return cast('types.Written | types.Failure', self.send(given('release', locals())))

    def merge(
        self,
        *,
        account: str,
        key: str | None,
        into: str | int,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
    ) -> types.Written | types.Failure:
        """Give all that the account has to another, and close it for good."""
        return cast('types.Written | types.Failure', self.send(given('merge', locals())))

    def reset(
        self,
        *,
        account: str,
        key: str | None,
        reason: str,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        offer: str | int | None = None,
        reward: str | int | None = None,
        counter: str | int | None = None,
        regen: str | int | None = None,
        table: str | int | None = None,
    ) -> types.Written | types.Failure:
        """Clear one count, claim or regeneration time, or refill a box."""
        return cast('types.Written | types.Failure', self.send(given('reset', locals())))

    def batch(
        self,
        *,
        account: str,
        key: str | None,
        steps: list[types.Step],
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
    ) -> types.Written | types.Failure:
        """Several writes in order, all or none."""
        return cast('types.Written | types.Failure', self.send(given('batch', locals())))

    def balance(
        self,
        *,
        account: str,
        cached: bool | None = None,
        only: list[str] | None = None,
    ) -> types.Balance | types.Failure:
        """Every non-zero holding."""
        return cast('types.Balance | types.Failure', self.send(given('balance', locals())))

    def history(
        self,
        *,
        account: str,
        limit: int | None = None,
        before: int | None = None,
        include_refused: bool | None = None,
        include_due: bool | None = None,
        by_staff: bool | None = None,
        asset: str | None = None,
        ops: list[str] | None = None,
        since: str | None = None,
        until: str | None = None,
        after_version: int | None = None,
    ) -> types.History | types.Failure:
        """Transactions, newest first. A filtered page may be short, and still have a next."""
        return cast('types.History | types.Failure', self.send(given('history', locals())))

    def lookup(
        self,
        *,
        account: str | None = None,
        key: str | None = None,
        transaction: str | None = None,
        reward: str | None = None,
        source: str | None = None,
        receipt: bool | None = None,
        item: str | None = None,
        limit: int | None = None,
        after: int | None = None,
    ) -> types.Lookup | types.Failure:
        """A transaction by key, by id, or by reward and source."""
        return cast('types.Lookup | types.Failure', self.send(given('lookup', locals())))

    def shop(
        self,
        *,
        account: str,
        tag: str | None = None,
        limit: int | None = None,
        after: int | None = None,
        locked: bool | None = None,
    ) -> types.Shop | types.Failure:
        """The offers, and the rewards with a period or a list price, that are on sale to the account."""
        return cast('types.Shop | types.Failure', self.send(given('shop', locals())))

    def odds(
        self,
        *,
        account: str,
        table: str,
    ) -> types.Odds | types.Failure:
        """Each entry's chance on the account's next draw."""
        return cast('types.Odds | types.Failure', self.send(given('odds', locals())))

    def items(
        self,
        *,
        account: str,
        asset: str | None = None,
        newest_first: bool | None = None,
        limit: int | None = None,
        after: int | None = None,
    ) -> types.ItemPage | types.Failure:
        """The account's items."""
        return cast('types.ItemPage | types.Failure', self.send(given('items', locals())))

    def holds(
        self,
        *,
        account: str,
        limit: int | None = None,
        after: int | None = None,
    ) -> types.HoldPage | types.Failure:
        """The open holds that the account made or is named in."""
        return cast('types.HoldPage | types.Failure', self.send(given('holds', locals())))

    def catalog(
        self,
    ) -> types.Catalog | types.Failure:
        """The catalog that is in effect."""
        return cast('types.Catalog | types.Failure', self.send(given('catalog', locals())))

    def chargeback(
        self,
        *,
        source: str | int,
        at: str,
        reason: str | None = None,
        metadata: dict[str, str] | None = None,
        expected_version: int | None = None,
        operator: str | int | None = None,
        force: bool | None = None,
        dry_run: bool | None = None,
        unless_staff_after: int | None = None,
        money: int | None = None,
        quantity: int | None = None,
    ) -> types.Written | types.Failure:
        """Make the books agree with how much of a receipt the store has refunded in all."""
        return cast('types.Written | types.Failure', self.send(given('chargeback', locals())))

    def each_transaction(
        self,
        *,
        account: str,
        limit: int | None = None,
        before: int | None = None,
        include_refused: bool | None = None,
        include_due: bool | None = None,
        by_staff: bool | None = None,
        asset: str | None = None,
        ops: list[str] | None = None,
        since: str | None = None,
        until: str | None = None,
        after_version: int | None = None,
    ) -> Iterator[types.Transaction]:
        """Goes through all pages of `history`. Raises `BursarError` if one isn't `ok`."""
        for page in self.pages(given('history', locals())):
            yield from page['transactions']

    def each_item(
        self,
        *,
        account: str,
        asset: str | None = None,
        newest_first: bool | None = None,
        limit: int | None = None,
        after: int | None = None,
    ) -> Iterator[types.Item]:
        """Goes through all pages of `items`. Raises `BursarError` if one isn't `ok`."""
        for page in self.pages(given('items', locals())):
            yield from page['items']

    def each_hold(
        self,
        *,
        account: str,
        limit: int | None = None,
        after: int | None = None,
    ) -> Iterator[types.OpenHold]:
        """Goes through all pages of `holds`. Raises `BursarError` if one isn't `ok`."""
        for page in self.pages(given('holds', locals())):
            yield from page['holds']
