"""The words that people use for spam and ham in a table, an index file or an option."""

SPAM = "spam"
HAM = "ham"

_SPAM_WORDS = ("spam", "junk", "spam email", "junk mail", "unsolicited")
_HAM_WORDS = (
    *("ham", "not spam", "non spam", "no spam", "notspam", "nonspam", "nospam", "not junk"),
    *("notjunk", "nonjunk", "legit", "legitimate", "inbox", "good", "normal", "clean"),
)
CLASS_WORDS = dict.fromkeys(_SPAM_WORDS, SPAM) | dict.fromkeys(_HAM_WORDS, HAM)

# Answers to "is it spam?". Unlike the words above, they do not show that a column holds labels.
ANSWERS = dict.fromkeys(("1", "1.0", "1.00", "1,0", "1,00", "true", "yes", "y"), SPAM)
ANSWERS |= dict.fromkeys(("0", "0.0", "0.00", "0,0", "0,00", "false", "no", "n"), HAM)


def plain(name: str) -> str:
    """Reduce a label or a column name to lower-case words with one space between them."""
    return " ".join(name.lower().replace("_", " ").replace("-", " ").split()).strip("\"'\ufeff")


def class_name(label: str) -> str:
    """Give "spam" or "ham" for any of their synonyms, and other names in lower case."""
    label = label.strip().lower()
    return CLASS_WORDS.get(plain(label)) or ANSWERS.get(label) or label
