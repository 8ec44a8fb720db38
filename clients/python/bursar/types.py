"""Made by generate.py from the OpenAPI file."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypedDict


class NewItem(TypedDict):
    asset: str | int
    data: NotRequired[str]
    bound: NotRequired[bool]
    lasts: NotRequired[str]


class Payment(TypedDict):
    currency: str
    amount: int
    store: str | int


class ItemRef(TypedDict):
    id: str
    revision: NotRequired[int]


Move = TypedDict('Move', {
    'from': 'str | int',
    'to': 'str | int',
    'assets': 'NotRequired[dict[str, int]]',
    'items': 'NotRequired[list[ItemRef]]',
})


class Goods(TypedDict):
    assets: NotRequired[dict[str, int]]
    items: NotRequired[list[ItemRef]]


class Item(TypedDict):
    id: str
    asset: str
    revision: int
    data: str
    bound: bool
    change: NotRequired[int]
    until: NotRequired[str]


class Write(TypedDict):
    reason: NotRequired[str]
    metadata: NotRequired[dict[str, str]]
    expected_version: NotRequired[int]
    operator: NotRequired[str | int]
    force: NotRequired[bool]
    dry_run: NotRequired[bool]
    unless_staff_after: NotRequired[int]


class Notice(TypedDict):
    source: str | int
    at: str
    money: NotRequired[int]
    quantity: NotRequired[int]


class Receipt(TypedDict):
    payment: NotRequired[Payment]
    quantity: int
    goods: dict[str, int]
    money_refunded: int
    goods_refunded: dict[str, int]
    notice: NotRequired[Notice]


class Step(TypedDict):
    reason: NotRequired[str]
    metadata: NotRequired[dict[str, str]]
    expected_version: NotRequired[int]
    operator: NotRequired[str | int]
    force: NotRequired[bool]
    dry_run: NotRequired[bool]
    unless_staff_after: NotRequired[int]
    op: Literal['grant', 'spend', 'purchase', 'reward', 'refund', 'adjust', 'transfer', 'freeze', 'unfreeze', 'edit',
                'hold', 'capture', 'release', 'reset', 'check']
    account: NotRequired[str | int]
    assets: NotRequired[dict[str, int] | None]
    offer: NotRequired[str | int]
    quantity: NotRequired[int]
    expected_price: NotRequired[dict[str, int] | None]
    reward: NotRequired[str | int]
    source: NotRequired[str | int]
    of: NotRequired[str]
    partial: NotRequired[bool]
    debt: NotRequired[bool]
    restore: NotRequired[bool]
    payment: NotRequired[Payment]
    counter: NotRequired[str | int]
    regen: NotRequired[str | int]
    table: NotRequired[str | int]
    all: NotRequired[bool]
    changes: NotRequired[dict[str, int]]
    moves: NotRequired[list[Move]]
    new_items: NotRequired[list[NewItem]]
    items: NotRequired[list[ItemRef]]
    item: NotRequired[str]
    revision: NotRequired[int]
    data: NotRequired[str]
    bound: NotRequired[bool]
    lasts: NotRequired[str]
    until: NotRequired[str]
    to: NotRequired[str | int]
    spend: NotRequired[bool]
    plan: NotRequired[dict[str, Any]]


class Ok(TypedDict):
    status: Literal['ok']


class Written(TypedDict):
    status: Literal['ok']
    archived: NotRequired[bool]
    op: str
    account: NotRequired[str]
    key: NotRequired[str]
    transaction: NotRequired[str]
    dry_run: NotRequired[bool]
    version: NotRequired[int]
    time: NotRequired[str]
    catalog_version: NotRequired[int]
    replayed: bool
    changes: NotRequired[dict[str, int]]
    balances: NotRequired[dict[str, int]]
    items: NotRequired[list[Item]]
    discarded: NotRequired[dict[str, int]]
    converted: NotRequired[dict[str, int]]
    draws: NotRequired[list[Draw]]
    shortfall: NotRequired[dict[str, int]]
    shortfall_by_account: NotRequired[dict[str, dict[str, int]]]
    owed: NotRequired[dict[str, int]]
    repaid: NotRequired[dict[str, int]]
    quantity_left: NotRequired[int]
    set_aside: NotRequired[dict[str, int]]
    lapsed: NotRequired[dict[str, list[Expiry]]]
    early_notice: NotRequired[Notice]
    sides: NotRequired[list[Written]]
    refunded_by: NotRequired[list[str]]
    batch: NotRequired[str]
    batch_account: NotRequired[str]
    steps: NotRequired[list[Written | Checked]]


class Draw(TypedDict):
    table: str
    entries: list[str]
    grants: dict[str, int]
    pity: dict[str, int]


class Checked(TypedDict):
    status: Literal['ok']
    op: Literal['check']
    account: str


class Failure(TypedDict):
    status: Literal['refused', 'conflict', 'invalid', 'unavailable', 'unknown']
    error: str
    message: str
    details: NotRequired[Details]
    op: NotRequired[str]
    account: NotRequired[str]
    key: NotRequired[str]
    transaction: NotRequired[str]
    version: NotRequired[int]
    time: NotRequired[str]
    catalog_version: NotRequired[int]
    replayed: NotRequired[bool]
    dry_run: NotRequired[bool]
    archived: NotRequired[bool]
    archived_before: NotRequired[str]


class Details(TypedDict):
    account: NotRequired[str]
    asset: NotRequired[str]
    needed: NotRequired[int]
    held: NotRequired[int]
    max: NotRequired[int]
    left: NotRequired[int]
    resets_at: NotRequired[str]
    version: NotRequired[int]
    price: NotRequired[dict[str, int]]
    transaction: NotRequired[str]
    owner: NotRequired[str]
    into: NotRequired[str]
    step: NotRequired[int]
    table: NotRequired[str]
    bag: NotRequired[str]
    item: NotRequired[str]
    revision: NotRequired[int]


class Transaction(TypedDict):
    status: Literal['ok'] | Literal['refused', 'conflict', 'invalid', 'unavailable', 'unknown']
    archived: NotRequired[bool]
    op: NotRequired[str]
    account: NotRequired[str]
    key: NotRequired[str]
    transaction: NotRequired[str]
    dry_run: NotRequired[bool]
    version: NotRequired[int]
    time: NotRequired[str]
    catalog_version: NotRequired[int]
    replayed: NotRequired[bool]
    changes: NotRequired[dict[str, int]]
    balances: NotRequired[dict[str, int]]
    items: NotRequired[list[Item]]
    discarded: NotRequired[dict[str, int]]
    converted: NotRequired[dict[str, int]]
    draws: NotRequired[list[Draw]]
    shortfall: NotRequired[dict[str, int]]
    shortfall_by_account: NotRequired[dict[str, dict[str, int]]]
    owed: NotRequired[dict[str, int]]
    repaid: NotRequired[dict[str, int]]
    quantity_left: NotRequired[int]
    set_aside: NotRequired[dict[str, int]]
    lapsed: NotRequired[dict[str, list[Expiry]]]
    early_notice: NotRequired[Notice]
    sides: NotRequired[list[Written]]
    refunded_by: NotRequired[list[str]]
    batch: NotRequired[str]
    batch_account: NotRequired[str]
    steps: NotRequired[list[Written | Checked]]
    error: NotRequired[str]
    message: NotRequired[str]
    details: NotRequired[Details]
    archived_before: NotRequired[str]
    request: dict[str, Any]


class Balance(TypedDict):
    status: Literal['ok']
    next_regen: dict[str, str]
    expiring: dict[str, list[Expiry]]
    bags: NotRequired[dict[str, Bag]]
    on_hold: dict[str, int]
    debts: dict[str, int]
    balances: dict[str, int]
    version: int
    frozen: bool
    frozen_all: NotRequired[bool]
    closed: NotRequired[bool]
    into: NotRequired[str]


class Bag(TypedDict):
    used: int
    slots: int


class Expiry(TypedDict):
    amount: int
    at: str


class Odds(TypedDict):
    status: Literal['ok']
    catalog_version: int
    odds: dict[str, float]
    pity: dict[str, int]
    left: NotRequired[dict[str, int]]


class History(TypedDict):
    status: Literal['ok']
    transactions: list[Transaction]
    archived_before: NotRequired[str]
    next: int | None


class Lookup(TypedDict):
    status: Literal['ok']
    found: bool
    archived: NotRequired[bool]
    archived_before: NotRequired[str]
    result: NotRequired[Transaction]
    item: NotRequired[Item]
    receipt: NotRequired[Receipt]
    owner: NotRequired[str | None]
    trail: NotRequired[list[Transaction]]
    next: NotRequired[int | None]


class ItemPage(TypedDict):
    status: Literal['ok']
    items: list[Item]
    next: int | None


class HoldPage(TypedDict):
    status: Literal['ok']
    holds: list[OpenHold]
    next: int | None


class OpenHold(TypedDict):
    transaction: str
    account: str
    to: str | None
    assets: dict[str, int]
    items: list[Item]
    until: str | None
    reason: str
    metadata: dict[str, str]
    lapsed: NotRequired[dict[str, list[Expiry]]]


class Shop(TypedDict):
    status: Literal['ok']
    next: int | None
    catalog_version: int
    offers: dict[str, Offer]
    rewards: dict[str, Reward]
    asset_names: NotRequired[dict[str, str]]


class Offer(TypedDict):
    price: dict[str, int]
    grants: dict[str, int]
    draws: NotRequired[dict[str, int]]
    refills: NotRequired[list[str]]
    tags: NotRequired[list[str]]
    data: NotRequired[str]
    name: NotRequired[str]
    locked: NotRequired[bool]
    requires: NotRequired[dict[str, int]]
    unless: NotRequired[dict[str, int]]
    limit_left: NotRequired[int]
    stock_left: NotRequired[int]
    resets_at: NotRequired[str]


class Reward(TypedDict):
    grants: dict[str, int]
    draws: NotRequired[dict[str, int]]
    refills: NotRequired[list[str]]
    tags: NotRequired[list[str]]
    data: NotRequired[str]
    list_price: NotRequired[dict[str, int]]
    name: NotRequired[str]
    locked: NotRequired[bool]
    requires: NotRequired[dict[str, int]]
    unless: NotRequired[dict[str, int]]
    claimed: bool
    resets_at: str | None


class Catalog(TypedDict):
    version: int
    calendar: dict[str, str]
    accounts: dict[str, Any]
    assets: dict[str, Terms]
    pools: dict[str, list[str]]
    bags: dict[str, dict[str, Any]]
    tables: dict[str, dict[str, Any]]
    offers: dict[str, Terms]
    rewards: dict[str, Terms]
    status: Literal['ok']


class Terms(TypedDict):
    name: NotRequired[str]
    price: NotRequired[dict[str, int]]
    grants: NotRequired[dict[str, int]]
    draws: NotRequired[dict[str, int]]
    refills: NotRequired[list[str]]
    tags: NotRequired[list[str]]
    data: NotRequired[str]
