"""What the tasks need to know about writing systems."""

# For a character class of the `regex` module: scripts that put no spaces between their words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
