"""Calls a provider as the rest of Topoform does."""

import json
from unittest import mock

import pytest

from topoform.formats.validation import validate
from topoform.model.errors import InputError
from topoform.providers import Context, Reply
from topoform.providers.registry import load_provider


def read(provider, *files, **options):
    """`files` are replies, texts, or values to write as JSON."""
    texts = [file if isinstance(file, str | Reply) else json.dumps(file, indent=1) for file in files]
    replies = [Reply(f"file{n}", text) if isinstance(text, str) else text for n, text in enumerate(texts, 1)]
    loaded = load_provider(provider)
    return loaded.parse(replies, validate(loaded.options, options), Context())


def refusal(provider, *files, **options):
    with pytest.raises(InputError) as caught:
        read(provider, *files, **options)
    return caught.value.problems[0]


def fetch(provider, context=None, waits=None, **options):
    """Fetches and parses. Each back-off is added to `waits`, and takes no time."""
    loaded, context = load_provider(provider), context or Context()
    checked = validate(loaded.options, options)
    with mock.patch("topoform.clients.retry.sleep", ([] if waits is None else waits).append):
        return loaded.parse(loaded.fetch(checked, context), checked, context)


def ask(fake, context=None, waits=None, **options):
    context = context or Context(credentials=fake.credentials())
    return fetch(fake.provider, context, waits, **fake.options() | options)


def by_id(discovery, field):
    return {node.id: getattr(node, field) for node in discovery.nodes}


def by_name(discovery, field):
    return {node.name: getattr(node, field) for node in discovery.nodes}


def findings(discovery):
    return {finding.code: finding.nodes for finding in discovery.findings}


def install_program(folder, monkeypatch, name, script):
    """Makes a shell script the only program called `name`."""
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
