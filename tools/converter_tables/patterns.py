"""GELU as libraries spell it. The converter has no builtin for Erf or Erfc, but fuses some of these."""

import math

import tensorflow as tf

_ROOT, _HALF_ROOT = math.sqrt(2), math.sqrt(0.5)
_SCALINGS = (
    lambda x: x / _ROOT,
    lambda x: x * _HALF_ROOT,
    lambda x: _HALF_ROOT * x,
    lambda x: x / tf.sqrt(2.0),
)
_STEPS = (
    *(lambda x, scaled=scaled: 1.0 + tf.math.erf(scaled(x)) for scaled in _SCALINGS),
    *(lambda x, scaled=scaled: tf.math.erf(scaled(x)) + 1.0 for scaled in _SCALINGS),
    *(lambda x, scaled=scaled: tf.math.erfc(scaled(-x)) for scaled in _SCALINGS),
    lambda x: tf.math.erfc(x * -_HALF_ROOT),
)
_PRODUCTS = (
    lambda x, step: 0.5 * x * step,
    lambda x, step: x * 0.5 * step,
    lambda x, step: x * (0.5 * step),
    lambda x, step: x * (step * 0.5),
    lambda x, step: x * step * 0.5,
    lambda x, step: step * (x * 0.5),
)
PATTERNS = [lambda x, step=step, product=product: product(x, step(x)) for step in _STEPS for product in _PRODUCTS]
