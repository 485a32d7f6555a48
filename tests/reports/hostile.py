"""Model-written junk whose subjects would be markup, were they not escaped."""

SUBJECTS = [
    "<script>document.title='ran'</script> Claim your prize",
    '"><img src=x onerror=alert(1)> Verify your account',
    "</bdi></style><iframe></iframe> {{ 7 * 7 }} &amp; urgent",
    "<svg onload=alert(1)><a href=#x>Confirm</a> your password",
    "<!-- <form><input autofocus> Final notice",
    "<marquee>Dear winner</marquee> reply now",
]
_BODIES = [
    "Dear winner, kindly reply with your full name and bank details to claim your money.",
    "Dear customer, you must verify your card immediately or your account will be suspended.",
    "Kindly send the fee in bitcoin within 24 hours to receive your funds. Guaranteed, no risk.",
    "Dear user, click below and confirm your email password to avoid permanent deletion.",
    "Failure to pay immediately will result in legal action. Kindly confirm your card now.",
    "Congratulations! You have been selected. Claim your free prize now, only pay the fee.",
]
_CLOSING = (
    "Dear customer, you must confirm your name, password and card immediately to avoid the loss "
    "of your account. Kindly reply within 24 hours to receive your money, or it will be deleted."
)
_SENDERS = ["claims", "verify", "admin", "alert", "notice", "agent"]


def mislabelled_messages():
    """With the sample's headers, or a model would learn that mail without them is ham."""
    return [
        (
            f"From: {sender}@{sender}.test\nTo: reader@home.example\nSubject: {subject}\n"
            f"Message-ID: <{sender}@{sender}.test>\nX-Sample: model-written\n"
            'Content-Type: text/plain; charset="utf-8"\nContent-Transfer-Encoding: 8bit\n'
            f"MIME-Version: 1.0\n\n{body}\n\n{_CLOSING}\n"
        ).encode()
        for sender, subject, body in zip(_SENDERS, SUBJECTS, _BODIES, strict=True)
    ]
