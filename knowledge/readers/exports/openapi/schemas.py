"""A schema as a list of its fields. A field has one row, whichever alternatives it occurs in."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice, product
from pathlib import PurePosixPath

from knowledge.readers import prose
from knowledge.readers.exports.openapi.tree import (
    Node,
    Tree,
    is_hidden,
    is_true,
    line,
    listed,
    reference_of,
    shown,
)

_FLAGS = {
    "deprecated": "deprecated",
    "nullable": "nullable",
    "x-nullable": "nullable",
    "readOnly": "read-only",
    "writeOnly": "write-only",
    "uniqueItems": "unique items",
}
_LIMITS = {
    "default": "default",
    "minimum": "minimum",
    "maximum": "maximum",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
    "multipleOf": "multiple of",
    "minLength": "minimum length",
    "maxLength": "maximum length",
    "minItems": "minimum items",
    "maxItems": "maximum items",
    "minProperties": "minimum keys",
    "maxProperties": "maximum keys",
    "pattern": "pattern",
    "style": "style",
    "collectionFormat": "style",
    "example": "example",
}
_MEANINGS = ("x-enumDescriptions", "x-enum-descriptions")
_COMPOSING = ("allOf", "oneOf", "anyOf", "discriminator")
_DEEPEST = 8
_DEEPEST_COMPOSITION = 6
_MOST_FIELDS = 500
_MOST_NESTED_FIELDS = 100
_MOST_FORMS = 300
_MOST_VALUES = 300


@dataclass(frozen=True)
class _Form:
    """One of the shapes that a value may take."""

    schema: Node
    label: str = ""
    note: str = ""
    """An alternative's own description."""
    is_required: bool = False
    references: frozenset[str] = frozenset()
    """Of the named schemas that it is made of."""


class Schemas:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._known: dict[str, list[_Form]] = {}
        self.described: set[str] = set()
        """The references of the schemas whose fields were all listed."""
        self.is_brief = False
        """Whether nested fields are left out."""

    def row(self, name: str, schema: object, own: Node, place: str = "") -> str:
        """Describes a parameter or header. What it says itself, in `own`, overrules its schema."""
        needed = is_true(own.get("required"))
        given = self._forms(schema) or [_Form({})]
        forms = [replace(it, schema=it.schema | own, is_required=needed) for it in given]
        return self._row(prose.code_span(line(name)), forms, place)

    def rows(self, schema: object, prefix: str = "") -> list[str]:
        """Lists a schema's fields level by level, so that a huge one loses its deepest first."""
        forms = self._forms(schema)
        rows = [] if prefix else self._whole(forms)
        level = [(prefix and f"{prefix}.", forms, frozenset[str]())]
        for depth in range(1 if self.is_brief else _DEEPEST):
            below = []
            for path, parents, above in level:
                if any("items" in it.schema for it in parents):
                    path, parents = path and f"{path[:-1]}[].", self._items(parents)
                references = frozenset[str]().union(*(it.references for it in parents)) - {""}
                if references and references <= above:
                    continue  # It holds itself.
                for name, (found, only) in self._fields(parents).items():
                    if len(rows) >= (_MOST_NESTED_FIELDS if depth else _MOST_FIELDS):
                        return [*rows, "- …"]
                    rows.append(self._row(prose.code_span(line(path + name)), found, only))
                    below.append((f"{path}{name}.", found, above | references))
                self.described |= references
            level = below
        return rows

    def _whole(self, forms: list[_Form]) -> list[str]:
        """What is said of the value itself."""
        if not any(it.schema.get("properties") for it in forms):
            is_told = any(it.schema.keys() - {"type", "properties", "required"} for it in forms)
            return [self._row("Value", forms, "")] if is_told or forms[1:] else []
        real = _real(forms)
        texts = [self._tree.about(real[0].schema)]
        if real[1:]:
            texts.append(f"Alternatives: {', '.join(_labels(real))}")
        texts += [f"{it.label}: {it.note}" for it in real if it.note]
        return [f"- {text}" for text in texts if text]

    def _items(self, parents: list[_Form]) -> list[_Form]:
        return [
            replace(form, label=_joined(parent.label * (len(parents) > 1), form.label))
            for parent in parents
            for form in self._forms(parent.schema.get("items", parent.schema))
        ][:_MOST_FORMS]

    def _fields(self, parents: list[_Form]) -> dict[str, tuple[list[_Form], str]]:
        """Each field's forms, and the alternatives that have it, unless all do."""
        parents = _real(parents)
        forms: dict[str, list[_Form]] = defaultdict(list)
        owners: dict[str, list[str]] = defaultdict(list)
        for parent, label in zip(parents, _labels(parents) if parents[1:] else [""], strict=False):
            for name, given in self._properties(parent.schema).items():
                needed = name in listed(parent.schema.get("required"))
                if found := self._forms(given if isinstance(given, dict) else {}):
                    owners[name].append(label)
                    for it in found:
                        both = _joined(label, it.label * (len(found) > 1))
                        forms[name].append(replace(it, label=both, is_required=needed))
        return {
            name: (
                forms[name][:_MOST_FORMS],
                f"only for {', '.join(dict.fromkeys(labels))}" * (len(labels) < len(parents)),
            )
            for name, labels in owners.items()
        }

    def _properties(self, schema: Node) -> Node:
        others = schema.get("additionalProperties")
        return (
            self._tree.node(schema.get("properties"))
            | self._tree.node(schema.get("patternProperties"))
            | ({"*": others} if isinstance(others, dict) and others else {})
        )

    def _row(self, name: str, forms: list[_Form], place: str) -> str:
        """What holds for all its forms, then what holds for some."""
        real = _real(forms)
        kinds = " or ".join(filter(None, dict.fromkeys(map(self._kind, forms))))
        facts = [self._facts(it) for it in real]
        common = [fact for fact in facts[0] if all(fact in others for others in facts)]
        values = [self._values(it.schema) for it in real]
        if all(values):
            common.append(_choice([it for some in values for it in some]))
        texts = [self._about(it.schema) for it in real]
        text = texts[0] * (len(set(texts)) == 1)
        is_mixed = len(set(map(self._kind, real)) - {""}) > 1
        apart: dict[tuple[str, str], list[str]] = defaultdict(list)
        for form, own, said, some in zip(real, facts, texts, values, strict=True):
            label = form.label if all(values) or [form.label] != some else ""
            rest = [self._kind(form)] if is_mixed and label else []
            is_named = all(values) and form.label.endswith(", ".join(some))
            if some and _choice(some) not in common and not is_named:
                rest.append(_choice(some))
            rest += [fact for fact in own if fact not in common]
            if (said := f"{said * (not text)} {form.note}".strip()) or rest:
                apart[_bracketed(rest), said].append(label or self._kind(form) or "some")
        notes = [
            f"For {', '.join(dict.fromkeys(labels))}{rest}: {said}".rstrip(": .") + "."
            for (rest, said), labels in apart.items()
        ]
        about = " ".join(filter(None, [text, *(notes if real[1:] else [real[0].note])]))
        return f"- {name}{_bracketed([place, kinds, *common])}: {about}".removesuffix(": ")

    def _kind(self, form: _Form) -> str:
        inner = [it.schema for it in self._forms(form.schema.get("items"))]
        kinds = (
            " or ".join(dict.fromkeys(filter(None, (shown(it.get("type")) for it in schemas))))
            for schemas in ([form.schema], inner)
        )
        return " of ".join(filter(None, kinds))

    def _facts(self, form: _Form) -> list[str]:
        facts = [line(form.schema.get("format")), "required" * form.is_required]
        facts += self._limits(form.schema)
        if len(inner := self._forms(form.schema.get("items"))) == 1:
            facts += [f"each item's {it}" for it in self._limits(inner[0].schema) if ":" in it]
        return list(filter(None, facts))

    def _limits(self, given: Node) -> list[str]:
        schema = dict(given)
        for bound in ("minimum", "maximum"):  # Before 3.1, it is a flag on the bound.
            if line(schema.get(name := f"exclusive{bound.title()}")).lower() in ("true", "false"):
                schema[name] = schema.pop(bound, None) if is_true(schema[name]) else None
        examples = schema.get("examples")
        named = [it.get("value") for it in self._tree.named(examples).values()]
        schema.setdefault("example", listed(examples) or named)
        return [label for flag, label in _FLAGS.items() if is_true(schema.get(flag))] + [
            f"{label}: {it}" for fact, label in _LIMITS.items() if (it := shown(schema.get(fact)))
        ]

    def _values(self, schema: Node) -> list[str]:
        """Those that it, or each of its items, is limited to."""
        inner = [_own_values(it.schema) for it in self._forms(schema.get("items"))]
        return _own_values(schema) or [it for values in inner for it in values if all(inner)]

    def _about(self, schema: Node) -> str:
        inner = self._forms(schema.get("items"))
        texts = [self._tree.about(schema)]
        for form in inner:
            if not form.schema.get("properties"):
                texts += [self._tree.about(form.schema), form.note and f"{form.label}: {form.note}"]
        for it in (schema, *(form.schema for form in inner)):
            given = next((it[name] for name in _MEANINGS if name in it), None)
            in_order = zip(_own_values(it), listed(given), strict=False)
            pairs = given.items() if isinstance(given, dict) else in_order
            texts += [f"{line(value)}: {line(meaning).rstrip('.')}." for value, meaning in pairs]
        return " ".join(filter(None, dict.fromkeys(texts)))

    def _forms(self, given: object, within: tuple[str, ...] = ()) -> list[_Form]:
        """Its alternatives, each with all that it is composed of. None if it is hidden.

        `within` has the reference of each schema that it is a part of, or "" for one with none.
        """
        if not isinstance(given, dict):
            return []
        if within or len(given) > 1 or not (reference := reference_of(given)):
            return self._composed(given, within)
        if reference not in self._known:
            self._known[reference] = self._composed(given, within)
        return self._known[reference]

    def _composed(self, given: Node, within: tuple[str, ...]) -> list[_Form]:
        if is_hidden(schema := self._tree.node(given)):
            return []
        reference = reference_of(given)
        own = {name: value for name, value in schema.items() if name not in _COMPOSING}
        groups = []
        if len(within) < _DEEPEST_COMPOSITION:
            inner = (*within, reference)
            parts = listed(schema.get("allOf"))[:_MOST_FORMS]
            groups = list(filter(None, (self._forms(part, inner) for part in parts)))
            if parts and not groups and "properties" not in schema:
                return []
            choices = self._choices(schema)
            # A subtype extends its base, and must not become each of the base's subtypes.
            if choices and not any(reference_of(it) in filter(None, within) for it, _ in choices):
                groups.append([it for choice in choices for it in self._chosen(*choice, inner)])
        empty = _Form({}, references=frozenset([reference]))
        combinations = islice(product(*groups, [_Form(own)]), _MOST_FORMS)
        return [reduce(self._merged, combination, empty) for combination in combinations]

    def _choices(self, schema: Node) -> list[tuple[object, Node]]:
        """Each alternative, with the value of the field that selects it."""
        selector = self._tree.node(schema.get("discriminator"))
        values = defaultdict(list)
        for value, target in self._tree.node(selector.get("mapping")).items():
            is_name = "/" not in line(target) and "." not in line(target)
            values["#/components/schemas/" * is_name + line(target)].append(value)
        given = listed(schema.get("oneOf")) + listed(schema.get("anyOf"))
        field = line(selector.get("propertyName"))
        return [
            (it, {field: {"enum": values[reference_of(it)]}} if reference_of(it) in values else {})
            for it in (given or [{"$ref": target} for target in values])[:_MOST_FORMS]
        ]

    def _chosen(self, given: object, selected: Node, within: tuple[str, ...]) -> list[_Form]:
        schema = self._tree.node(given)
        title, values = line(schema.get("title")), _own_values(schema)
        name = PurePosixPath(reference_of(given).replace("#", "/")).name.removesuffix(".yaml")
        label = ", ".join(values) if len(values) == 1 else title or name or self._trait(schema)
        forms = []
        for form in self._forms(given, within):
            texts = (title * (title != label), self._tree.about(form.schema), form.note)
            rest = {name: it for name, it in form.schema.items() if name != "description"}
            note = ". ".join(text.rstrip(".") for text in texts if text)
            named = replace(form, schema=rest, label=_joined(label, form.label), note=note)
            forms.append(self._merged(named, _Form({"properties": selected} if selected else {})))
        return forms

    def _trait(self, schema: Node) -> str:
        """What tells an alternative that has no name from the others."""
        for name, field in self._tree.named(schema.get("properties")).items():
            if len(values := _own_values(field)) == 1:
                return f"{line(name)} = {values[0]}"
        needed = shown(listed(schema.get("required")))
        return needed and f"the form with {needed}"

    def _merged(self, first: _Form, second: _Form) -> _Form:
        schema = first.schema | second.schema
        mine, theirs = (self._tree.node(it.schema.get("properties")) for it in (first, second))
        if mine:
            schema["properties"] = mine | theirs
            for name in mine.keys() & theirs:
                both = [mine[name], theirs[name]]
                hidden = (it for it in both if is_hidden(self._tree.node(it)))
                schema["properties"][name] = next(hidden, {"allOf": both})
        needed = listed(first.schema.get("required"))
        schema["required"] = needed + listed(second.schema.get("required"))
        label = _joined(first.label, second.label)
        note = " ".join(filter(None, (first.note, second.note)))
        return _Form(schema, label, note, references=first.references | second.references)


def _real(forms: list[_Form]) -> list[_Form]:
    """Null is no alternative worth naming."""
    return [it for it in forms if it.schema.get("type") != "null"] or forms


def _labels(forms: list[_Form]) -> list[str]:
    return [it.label or f"option {number}" for number, it in enumerate(forms, 1)]


def _own_values(schema: Node) -> list[str]:
    given = [schema["const"]] if "const" in schema else listed(schema.get("enum"))
    return [shown(value, 1) or '""' for value in given]


def _choice(values: list[str]) -> str:
    values = list(dict.fromkeys(values))
    if len(values) == 1:
        return f"always: {values[0]}"
    return f"one of: {', '.join(values[:_MOST_VALUES])}" + ", …" * (len(values) > _MOST_VALUES)


def _bracketed(facts: list[str]) -> str:
    return f" ({'; '.join(filter(None, facts))})" if any(facts) else ""


def _joined(*labels: str) -> str:
    return " / ".join(filter(None, dict.fromkeys(labels)))
