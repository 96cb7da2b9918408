"""Read handwritten digits with a SavedModel that TensorFlow trained."""

import argparse
import sys
from pathlib import Path

import tailrace as tf

HERE = Path(__file__).resolve().parent
SHADES = "@#*+:. "  # From ink to paper.


def draw(image: bytes) -> list[str]:
    """An image file as eight lines of text."""
    grey = tf.raw_ops.DecodePng(contents=image, channels=1)
    small = tf.raw_ops.ResizeArea(images=grey.numpy()[None], size=[8, 8]).numpy()[0, :, :, 0]
    return ["".join(2 * SHADES[int(value * len(SHADES) / 256)] for value in row) for row in small]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="PNG files of one digit, dark on white")
    files = parser.parse_args().files or sorted(HERE.glob("samples/*.png"))
    images = [file.read_bytes() for file in files]

    model = tf.saved_model.load(HERE / "model")
    answers = model.signatures["serving_default"](image=tf.constant(images))

    labels, confidences = answers["label"].numpy(), answers["confidence"].numpy()
    cards = [
        [*draw(image), file.name, f"-> {label.decode()}, {confidence:.1%}"]
        for file, image, label, confidence in zip(files, images, labels, confidences)
    ]
    for start in range(0, len(cards), 3):
        for lines in zip(*cards[start : start + 3]):
            print("".join(f"  {line:22}" for line in lines).rstrip())
        print()


if __name__ == "__main__":
    try:
        main()
    except (OSError, tf.errors.OpError) as error:
        sys.exit(f"Error: {error}")
