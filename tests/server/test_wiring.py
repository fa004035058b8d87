"""How services are found, built and joined by hooks."""

import asyncio
import pkgutil
from dataclasses import dataclass

import pytest

import domain
from domain.core.hooks import Hook, Hooks, first, hook
from domain.core.services import Declarations
from domain.identity.hooks import erase_account
from server import wiring


@hook("question")
async def colour(thing):
    pass


class Lower:
    @colour.handler
    async def answer(self, thing):
        return {"sky": "blue", "coal": ""}.get(thing)


class Higher:
    @colour.handler
    async def answer(self, thing):
        return "grey"

    @first
    @colour.handler
    async def early(self, thing):
        return "green" if thing == "grass" else None


def test_handlers_run_in_order_and_a_question_takes_the_first_answer():
    hooks = Hooks(Declarations([Lower, Higher], lambda service: service()))
    assert asyncio.run(hooks.run(colour, "sky")) == [None, "blue", "grey"]
    answers = [asyncio.run(hooks.ask(colour, thing)) for thing in ("grass", "sky", "coal", "stone")]
    assert answers == ["green", "blue", "", "grey"]


def test_every_subject_is_searched():
    assert {each.name for each in pkgutil.iter_modules(domain.__path__, "domain.")} <= set(wiring.SUBJECTS)


def test_every_hook_has_a_handler():
    declared = {
        value
        for subject in wiring.SUBJECTS
        for module in wiring.modules_of(subject)
        for value in vars(module).values()
        if isinstance(value, Hook)
    }
    assert erase_account in declared
    assert declared == set(Declarations(wiring.services(), object.__new__).of_type(Hook))


def test_a_deleted_accounts_messages_are_erased_before_anything_else():
    stages = Hooks(Declarations(wiring.services(), object.__new__)).handlers(erase_account)
    assert [stage.__name__ for stage in stages[:2]] == ["erase_messages", "erase_forwards"]


def test_a_field_that_is_not_a_service_is_named():
    @dataclass
    class Mistaken:
        seconds: int

    with pytest.raises(TypeError, match="Mistaken takes `seconds`"):
        wiring.Container({}).get(Mistaken)
