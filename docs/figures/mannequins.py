"""Drawn figures with bare arms and legs, for teaching the `skin-only` starter."""

import cv2
import numpy as np

WIDTH, HEIGHT = 480, 720
# The radius along each limb, in pixels.
UPPER_ARM, FOREARM = (17, 16.5, 15, 13, 12), (12, 13.5, 12, 9.5, 7.5)
THIGH, SHIN = (30, 29, 26, 21, 18), (18, 19.5, 19, 14, 10, 9)
TANK_TOP = (((240, 150), (32, 62)), ((172, 165), (27, 75)), ((308, 165), (27, 75)))  # Its holes.


class Canvas:
    """A picture, and which of its pixels are skin."""

    def __init__(self, backdrop, random):
        self.pixels = cv2.resize(backdrop, (WIDTH, HEIGHT)).astype(np.float32)
        self.skin = np.zeros((HEIGHT, WIDTH), np.float32)
        self.random, self.light = random, random.uniform(-0.9, 0.9)

    def paint(self, shape, color, is_skin):
        """Shade a shape as if it were round, with folds if it is cloth."""
        depth = cv2.distanceTransform(shape, cv2.DIST_L2, 5)
        height = cv2.GaussianBlur(np.sqrt(depth * (2 * depth.max() - depth)), (0, 0), 2)
        for sigma, amount in ((9, 22), (1, 0.12)) if is_skin else ((5, 40), (0.7, 0.5)):
            noise = self.random.normal(0, amount, shape.shape).astype(np.float32)
            height += cv2.GaussianBlur(noise, (0, 0), sigma, sigmaY=2 * sigma)
        down, across = np.gradient(height)
        lit = (1 - self.light * across + 0.3 * down) / np.sqrt(1 + across**2 + down**2) / 1.15
        lit = lit.clip(0, 1)[..., None]
        shaded = color * (0.5 + 0.6 * lit) ** (0.85, 1.1, 1.2) + 22 * is_skin * lit**14
        cover = cv2.GaussianBlur(shape.astype(np.float32), (0, 0), 0.7)
        self.pixels += cover[..., None] * (shaded - self.pixels)
        self.skin += cover * (is_skin - self.skin)


def _limb(shape, start, angle, length, radii, share=1.0, loose=0):
    """Draw the first `share` of a limb that points `angle` radians from straight down."""
    step = np.array([np.sin(angle), np.cos(angle)]) * length
    for along in np.linspace(0, share, 60):
        radius = np.interp(along, np.linspace(0, 1, len(radii)), radii) + loose
        center = np.rint((start + along * step) * 16).astype(int)
        cv2.circle(shape, tuple(center.tolist()), round(radius * 16), 1, -1, shift=4)
    return start + step


def _hand(arm, wrist, angle, side, random):
    """Add a palm and a thumb to an arm, and give the shapes of its fingers, open or curled."""
    _limb(arm, wrist, angle - side * 0.7, 32, (7, 5, 3.6))
    fingers, curl, spread = [], random.uniform(0, 1), random.uniform(0, 1)
    for offset in (-0.42, -0.14, 0.14, 0.42):
        knuckle = _limb(arm, wrist, angle + offset, 27, (7, 5.5, 4.2))
        finger, way = np.zeros_like(arm), angle + offset * spread
        joint = _limb(finger, knuckle, way, 16 - 6 * abs(offset), (4.2, 3.8))
        _limb(finger, joint, way - side * curl, 16 - 9 * curl, (3.8, 3.4, 3))
        fingers.append(finger)
    return fingers


def mannequin(backdrop, head, complexion, cloth, sleeve, random):
    """A picture and its skin.

    Args:
        head: RGB, then its coverage and its skin, each from 0 to 255.
        sleeve: 1 reaches the elbow and 2 the wrist; 0 bares the shoulders and the top of the chest.
    """
    canvas, blank = Canvas(backdrop, random), np.zeros((HEIGHT, WIDTH), np.uint8)
    shirt, shorts = blank.copy(), blank.copy()
    trousers = random.choice((0.2, 0.6, 2))
    arms, fingers = [], []
    for side in (-1, 1):
        leg, shoe, hip = blank.copy(), blank.copy(), np.array([240 + 29 * side, 375])
        angle = side * random.uniform(-0.03, 0.16)
        ankle = _limb(leg, _limb(leg, hip, angle, 145, THIGH), angle - side * 0.06, 145, SHIN)
        canvas.paint(leg, complexion, True)
        _limb(shoe, np.add(ankle, (0, 8)), side * 0.5, 26, (11, 15, 12))
        canvas.paint(shoe, cloth[2], False)
        knee = _limb(shorts, hip, angle, 145, THIGH, min(trousers, 1), 5)
        if trousers > 1:
            _limb(shorts, knee, angle - side * 0.06, 145, SHIN, 0.9, 9)
        arm, shoulder = blank.copy(), np.array([240 + 58 * side, 182])
        angle, bend = side * random.uniform(0.12, 0.45), side * random.uniform(-0.9, 0.3)
        elbow = _limb(arm, shoulder, angle, 105, UPPER_ARM)
        wrist = _limb(arm, elbow, angle + bend, 92, FOREARM)
        fingers += _hand(arm, wrist, angle + bend, side, random)
        arms.append(arm)
        if sleeve:
            _limb(shirt, shoulder, angle, 105, UPPER_ARM, min(sleeve, 1), 4)
        if sleeve > 1:
            _limb(shirt, elbow, angle + bend, 84, FOREARM, sleeve - 1, 4)
    canvas.paint(shorts, cloth[1], False)
    torso = [(222, 152), (258, 152), (302, 170), (288, 290), (298, 365), (182, 365), (192, 290)]
    cv2.fillPoly(body := blank.copy(), [np.array([*torso, (178, 170)])], 1)
    _limb(neck := blank.copy(), np.array([240, 125]), 0, 38, (16, 16, 24))
    bare = [*fingers, *arms, neck] if sleeve else [*fingers, body | neck | arms[0] | arms[1]]
    canvas.paint(body, cloth[0], False)
    for part in bare:
        canvas.paint(part, complexion, True)
    if not sleeve:
        for center, radii in TANK_TOP:
            cv2.ellipse(body, center, radii, 0, 0, 360, 0, -1)
        shirt = body & ~np.bitwise_or.reduce([*arms, *fingers])
    canvas.paint(shirt, cloth[0], False)
    small = cv2.resize(head.astype(np.float32), (84, 104))
    cover, part = small[..., 3] / 255, np.s_[40:144, 198:282]
    canvas.pixels[part] += cover[..., None] * (small[..., :3] - canvas.pixels[part])
    canvas.skin[part] += cover * (small[..., 4] / 255 - canvas.skin[part])
    return canvas.pixels.clip(0, 255).astype(np.uint8), (canvas.skin > 0.5).astype(np.uint8)
