# Added to the end of a probed test file. It binds no name that the file could be using.
import typing as _provegreen_typing

_ProvegreenAny = _provegreen_typing.Any


def _provegreen_probe(
    line: int, side: int, compare: _ProvegreenAny = None
) -> _ProvegreenAny:
    """A comparison like `compare`, or `==`, that fails if wrong values at `side` pass too."""

    def holds(values: "list[_ProvegreenAny]", salt: int) -> "bool | None":
        """`None` if no wrong value can be made."""
        try:
            wrong = _provegreen_wrong(
                values[side], _provegreen_types(values[1 - side]), salt
            )
            if wrong is values[side]:
                return None
            left, right = (values[0], wrong) if side else (wrong, values[1])
            # unittest takes minutes to describe how two long lists differ.
            if compare is None or len(repr(wrong)) > 200:
                return bool(left == right)
            compare(left, right)
        except Exception:  # noqa: BLE001
            return False
        return True

    def probe(*values: _ProvegreenAny, **options: _ProvegreenAny) -> _ProvegreenAny:
        __tracebackhide__ = True
        result = (
            values[0] == values[1] if compare is None else compare(*values, **options)
        )
        first = (compare or result) and holds([*values], 0)
        if first and holds([*values], 1):
            raise AssertionError("MARKER" + ":" + str(line))
        if first is None and any(map(_provegreen_is_own, _provegreen_types(values))):
            why = " no other value of its type could be made"
            raise AssertionError("MARKER" + "?" + str(line) + why)
        return result

    return probe


def _provegreen_is_own(kind: type) -> bool:
    """Whether the project has written the equality of `kind`."""
    import os

    file = getattr(getattr(kind.__eq__, "__code__", None), "co_filename", "")
    return file.startswith(os.getcwd()) and "site-packages" not in file


def _provegreen_types(value: _ProvegreenAny) -> "set[type]":
    inside = value.values() if isinstance(value, dict) else value
    found = {type(value)}
    if isinstance(value, (dict, list, tuple, set, frozenset)):
        for element in inside:
            found |= _provegreen_types(element)
    return found


def _provegreen_wrong(
    value: _ProvegreenAny, types: "set[type]", salt: int
) -> _ProvegreenAny:
    """A value that certainly differs, or else `value` itself. Only objects of `types` are changed."""
    kind = type(value)
    if value is None:
        return salt + 11
    if kind is bool:
        return not value
    if kind in (int, float) or kind.__module__ in ("decimal", "fractions"):
        wrong = abs(value) * 2 + 11 + salt
        return value if wrong == value else wrong
    if kind in (str, bytes):
        extra = "q" if kind is str else b"q"
        return extra + value if salt else value + extra
    if kind is dict:
        values = [*value.values()]
        changed = _provegreen_wrong(values, types, salt)
        return value if changed is values else dict(zip(value or ["q"], changed))
    if kind in (list, tuple, set, frozenset):
        changed = [_provegreen_wrong(element, types, salt) for element in value]
        if value and all(new is old for new, old in zip(changed, value)):
            return value
        # True and False only change places, which a set or a count does not notice.
        if {*map(type, value)} == {bool} and sorted(changed) == sorted(value):
            changed = [True] * len(value)
        return kind(changed or [salt + 11])
    return _provegreen_wrong_object(value, types, salt) if kind in types else value


def _provegreen_wrong_object(
    value: _ProvegreenAny, types: "set[type]", salt: int
) -> _ProvegreenAny:
    """Changes every attribute or none, since an honest `__eq__` may ignore some."""
    import copy

    slots = [
        name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ())
    ]
    names = [*getattr(value, "__dict__", ()), *slots]
    is_hand_written = hasattr(type(value).__eq__, "__code__")
    if (
        not names
        or not is_hand_written
        or isinstance(value, (list, dict, set, str, BaseException))
    ):
        return value
    wrong = copy.copy(value)
    if wrong is value:
        return value
    for position, name in enumerate(names):
        old = getattr(value, name)
        new = _provegreen_wrong(old, types, salt * (position + 1))
        if new is old:
            return value
        object.__setattr__(wrong, name, new)
    return wrong


def _provegreen_raise_nothing(raises: _ProvegreenAny) -> None:
    with raises(ValueError):
        pass
