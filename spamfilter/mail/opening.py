"""A message as its reader first meets it, without what is buried or attached after that."""

from spamfilter.mail.message import Message

_SHORTEST = 40  # A greeting alone says too little to be judged by. A picture may say it all.


def openings_of(messages: list[Message]) -> dict[int, Message]:
    """By place in the list, for those that have more than an opening."""
    ends = [min(message.opening, message.attached_at) for message in messages]
    return {
        at: _cut(message, end)
        for at, (message, end) in enumerate(zip(messages, ends, strict=True))
        if _SHORTEST <= end < len(message.text) or _shows_images(message, end)
    }


def _shows_images(message: Message, end: int) -> bool:
    return end < _SHORTEST and bool(message.images) and "buried-text" in message.signs


def _cut(message: Message, end: int) -> Message:
    rest = message.text[end:]
    return message._replace(
        text=message.text[:end],
        signs=message.signs | {"images-without-text"}
        if _shows_images(message, end)
        else message.signs,
        links=[link for link in message.links if link.lower() not in rest],
        attachments=[file for file in message.attachments if file.media_type != "message/rfc822"],
    )
