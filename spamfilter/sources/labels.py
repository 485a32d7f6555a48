"""The words that people use for spam and ham in a table, an index file or an option."""

import unicodedata

SPAM = "spam"
HAM = "ham"

_SPAM_WORDS = ("spam", "junk", "spam email", "junk mail", "unsolicited")
_HAM_WORDS = (
    *("ham", "not spam", "non spam", "no spam", "notspam", "nonspam", "nospam", "not junk"),
    *("notjunk", "nonjunk", "legit", "legitimate", "inbox", "good", "normal", "clean"),
)
CLASS_WORDS = dict.fromkeys(_SPAM_WORDS, SPAM) | dict.fromkeys(_HAM_WORDS, HAM)

# Answers to "is it spam?". Unlike the words above, they do not show that a column holds labels.
ANSWERS = dict.fromkeys(("1", "true", "yes", "y"), SPAM)
ANSWERS |= dict.fromkeys(("0", "false", "no", "n"), HAM)


def plain(name: str) -> str:
    """Reduce a label or a column name to lower-case words with one space between them."""
    return " ".join(name.lower().replace("_", " ").replace("-", " ").split()).strip("\"'\ufeff")


def class_name(label: str) -> str:
    """Give "spam" or "ham" for any of their synonyms, and other names in lower case."""
    word = plain(unicodedata.normalize("NFKC", label)).rstrip(".")
    return CLASS_WORDS.get(word) or answer(label) or label.strip().lower()


def answer(label: str) -> str | None:
    """The class for yes or no, and for 1 or 0 however a spreadsheet has formatted it."""
    word = label.strip().strip("\"'").lower()
    try:
        return {1.0: SPAM, 0.0: HAM}.get(float(word.replace(",", ".")))
    except ValueError:
        return ANSWERS.get(word)


def is_spam_or_ham(cell: str) -> bool:
    return len(cell) < 100 and class_name(cell) in (SPAM, HAM)
