"""A milter, for Postfix and Sendmail."""
