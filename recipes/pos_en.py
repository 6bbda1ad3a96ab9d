"""Rebuild the ready model `pos_en`. A stopped run goes on where it was.

python -m recipes.pos_en --data DIR --work DIR --out DIR
"""

from pathlib import Path

from recipes import corpora, publish, taggers


def main() -> None:
    arguments = publish.parse_arguments(__doc__, minutes=7)
    train, valid, test = (
        taggers.read(arguments.data / f"ewt_pos/{name}.conllu.gz")
        for name in ("train", "valid", "test")
    )
    taggers.build(
        arguments,
        Path(__file__).with_suffix(".md"),
        train=train,
        valid=valid,
        # The model never trains on the sample that it carries, so it can measure forgetting.
        sample=valid,
        tests={"valid": valid, "test": test},
        credits=[credit for credit in corpora.CREDITS if "EWT" in credit.name],
        width=128,
        layers=2,
        vocab=21_000,
    )


if __name__ == "__main__":
    main()
