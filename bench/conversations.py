"""Generates the support conversations of a rental company. All people are invented, and no two cases read alike."""

import json
import random
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Any

Json = dict[str, Any]

FIRST_DAY = datetime(2026, 10, 26, tzinfo=timezone.utc)
DAYS = 35
LAST_WEEK = "2026-W48"
PROMPT = "You help the customers of an appliance rental company. Confirm every change before you make it. " * 30


def options(text: str) -> list[str]:
    return text.split("|")


GIVEN = options("Amara|Tobias|Priya|Callum|Ines|Marek|Yasmin|Declan|Noor|Felix|Greta|Kwame|Sofia|Ivan|Mei|Omar")
FAMILY = options("Okafor|Lindqvist|Raman|Whitlock|Duarte|Novak|Haddad|Brennan|Ashworth|Mensah|Tanaka|Moreau")
STREETS = options("Larkfield Road|Tanner Street|Orchard Close|Weaver Lane|Mill Avenue|Harbour Drive")
KINDS = options("old|new|small|large|white|black|second|spare|upstairs|rented|kitchen|garage|steel|tall|main")
THINGS = options("fridge|washer|dryer|oven|freezer|dishwasher|heater|television|cooker|microwave|boiler|fan")
OPENINGS = options("Please|Can you|Could you|I need you to|Would you|Kindly|I want you to|Is it possible to")
ENDINGS = options(
    "| soon| for me| if you can| right away| before we move| when convenient| once more| this time| at no charge"
    "| like last time| as agreed| without delay| while I am away| for my landlord| as promised"
)
REQUESTS = {
    "book_repair": "repair the {}|fix the broken {}|send an engineer to mend the {}",
    "book_pickup": "collect the {}|take the {} away|pick up the {}",
    "move_delivery": "deliver the {} later|move the delivery of the {}|postpone delivering the {}",
    "refund_deposit": "refund the deposit on the {}|pay back my {} deposit|release the deposit for the {}",
    "extend_contract": "extend the rental of the {}|renew my {} contract|let me keep the {} longer",
    "change_payment": "charge another card for the {}|update my bank details for the {}|switch how I pay for the {}",
    "send_invoice": "send the invoice for the {}|email my {} bill|resend the receipt for the {}",
    "add_cover": "insure the {}|add damage cover to the {}|protect the {} against theft",
    "send_manual": "send the manual for the {}|share the {} instructions|find the user guide of the {}",
    "swap_model": "swap the {} for a better one|upgrade the {}|exchange the {} for another model",
}
WEIGHTS = [8, 5, 4, 3, 3, 2, 2, 1, 1, 1]
SUBJECTS = options("The door|The timer|Our neighbour|The last driver|Your letter|The plug|My partner|The display")
VERBS = options("mentioned|damaged|blocked|replaced|ignored|checked|delayed|showed|needed|covered|missed|moved")
OBJECTS = options("hallway|warranty|filter|payment|shelf|cable|appointment|seal|stairs|parcel|drain|handle|fuse")
WHEN = options("last week|after lunch|twice already|during the storm|by mistake|on the first visit|overnight")


def remarks(chance: random.Random, count: int) -> str:
    parts = [SUBJECTS, VERBS, ["the"], KINDS, OBJECTS, ["and the"], OBJECTS, WHEN]
    return " ".join(" ".join(map(chance.choice, parts)) + "." for _ in range(count))


def call(number: int, tool: str, arguments: Json, result: object) -> list[Json]:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": f"c{number}", "function": function}]},
        {"role": "tool", "tool_call_id": f"c{number}", "content": json.dumps(result)},
    ]


def looking_up(chance: random.Random, turn: int, contract: str) -> list[Json]:
    """A question, a personal answer, and a record full of personal data."""
    given, family = chance.choice(GIVEN), chance.choice(FAMILY)
    email, phone = f"{given}.{family}{chance.randrange(999)}@example.org", f"+44 7700 900{chance.randrange(100, 999)}"
    record = {
        "contract": contract,
        "holder": {"first_name": given, "last_name": family, "email": email, "phone": phone},
        "address": f"{chance.randrange(1, 200)} {chance.choice(STREETS)}, Leeds",
        "items": [{"item": chance.choice(THINGS), "monthly": chance.randrange(900, 6000) / 100} for _ in range(3)],
        "note": remarks(chance, 1),
    }
    return [
        {"role": "assistant", "content": f"{remarks(chance, 2)} Who else is named on {contract}?"},
        {"role": "user", "content": f"That is {given} {family}, on {phone} or {email}. {remarks(chance, 2)}"},
        *call(turn, "find_contract", {"contract": contract, "email": email}, record),
    ]


def events(count: int, seed: int, turns: int = 0) -> Iterator[Json]:
    """Five weeks. Three cases in ten fail, but pickups twice as often in the last week; one failure in 20 is
    confirmed. Each of `turns` adds about 1 KB, and with any the event has a system prompt."""
    chance = random.Random(seed)
    for number in range(count):
        tool = chance.choices(list(REQUESTS), WEIGHTS)[0]
        wish = chance.choice(options(REQUESTS[tool])).format(f"{chance.choice(KINDS)} {chance.choice(THINGS)}")
        contract, day = f"R-{number + 1000}", DAYS * number / count
        failed = chance.random() < (0.6 if tool == "book_pickup" and day >= DAYS - 7 else 0.3)
        request = f"{chance.choice(OPENINGS)} {wish}{chance.choice(ENDINGS)}. Contract {contract}."
        messages: list[Json] = [{"role": "system", "content": PROMPT}] if turns else []
        messages.append({"role": "user", "content": request})
        for turn in range(turns):
            messages += looking_up(chance, turn, contract)
        messages += call(turns, tool, {"contract": contract}, {"error": "try again"} if failed else {"ok": True})
        messages.append({"role": "assistant", "content": f"All done for {contract}."})
        event: Json = {
            "id": f"case-{chance.getrandbits(64):016x}",
            "occurred_at": (FIRST_DAY + timedelta(days=day)).isoformat(),
            "kind": chance.choice(["rework", "escalation"]) if failed else "success",
            "subject_id": f"customer-{number // 2}",
            "versions": {"prompt": f"v{int(day) // 10}"},
            "segments": {"channel": chance.choice(["web", "app"])},
            "messages": messages,
        }
        if failed and chance.random() < 0.05:
            # Different tools keep most tasks from being near-duplicates, so that the queue is long.
            right = {"name": f"{tool}_{chance.randrange(1000)}", "arguments": {"contract": contract}}
            event |= {"confirmed": True, "resolution": {"actions": [right]}}
        yield event
