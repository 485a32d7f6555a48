"""The usual names of a table's columns, as `labels.plain` spells them."""

SURE_TEXT_NAMES = frozenset(
    {"text", "message", "body", "email text", "message text", "email body", "message body"}
    | {"body text", "sms text", "mail text"}
)
# These can also name a column of addresses or types, so they yield to the names above.
TEXT_NAMES = SURE_TEXT_NAMES | {
    *("content", "contents", "email", "e mail", "mail", "sms", "msg", "raw", "messages"),
    *("emails", "texts", "email content", "v2"),
}
SUBJECT_NAMES = frozenset({"subject", "subject line", "email subject", "title"})
LABEL_NAMES = frozenset(
    {"label", "labels", "class", "classification", "category", "spam", "is spam", "isspam", "type"}
    | {"spam?", "spam/ham", "ham/spam", "spam or ham", "target", "label num", "label text", "v1"}
    | {"email type", "junk", "is junk"}
)
# In a column with one of these names, 1 and "yes" mean ham.
HAM_FLAG_NAMES = frozenset({"ham", "is ham", "isham", "not spam", "legit", "legitimate"})
