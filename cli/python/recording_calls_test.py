"""Which calls the recorder plans for each kind of model. Those that testdata lacks are signatures here."""

import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import etinspect
from etinspect import Error
from etinspect.files import _weights
from etinspect.planning import _requests, _sizes
from etinspect.planning._calls import methods_of
from etinspect.planning._workload import Wishes, plan

PROGRAMS = Path("testdata/programs")

mock.patch("etinspect._program", return_value=os.environ["INSPECT"]).start()


def real(case):
    return etinspect.report("program", PROGRAMS / case / "model.pte")


def tensor(dtype, *shape, dynamic=False):
    return {"dtype": dtype, "shape": shape, "dynamic": dynamic}


def program(operators=("aten::index_put.out",), metadata=None, **methods):
    """Each method is its inputs and then its one output."""
    rows = [{"method": name, "inputs": ports[:-1], "outputs": ports[-1:]} for name, ports in methods.items()]
    return {"operators": operators, "metadata": metadata or {}, "rows": rows}


def described(facts, **wishes):
    """Each request as a list of (method, phase, tokens, count)."""
    return [
        [(call["method"], call.get("phase"), call.get("tokens"), call.get("count", 1)) for call in request]
        for request in _requests.to_json(plan(facts, Wishes(**wishes)).requests)
    ]


IDS, POSITIONS = tensor("int64", 1, 255, dynamic=True), tensor("int64", 255, dynamic=True)
EMBEDDINGS, LOGITS = tensor("float32", 1, 255, 32, dynamic=True), tensor("float32", 1, 1000)
ONE_ID, ONE_POSITION = tensor("int64", 1, 1), tensor("int64", 1)


class PlanTest(unittest.TestCase):
    def test_each_plain_method_is_a_request_and_constants_are_left_out(self):
        self.assertEqual(
            described(real("two_methods")), [[("decode", None, None, 1)], [("prefill", None, None, 1)]]
        )

    def test_a_long_prompt_goes_in_chunks(self):
        (calls,) = plan(real("llama_8da4w"), Wishes(prompt=140, steps=2)).requests
        self.assertEqual(
            [(call.position, call.tokens) for call in calls], [(0, 127), (127, 13), (140, 1), (141, 1)]
        )
        self.assertEqual([call.phase for call in calls], ["prefill", "prefill", "decode", "decode"])
        self.assertEqual(calls[1].shapes, ((1, 13), (1,)))

    def test_speech_is_encoded_once_before_a_short_prompt(self):
        expected = [
            ("encoder", "encode", None, 1),
            ("text_decoder", "prefill", 1, 4),
            ("text_decoder", "decode", 1, 32),
        ]
        self.assertEqual(described(real("whisper")), [expected])

    def test_a_transformers_decoder_is_known_by_its_cache(self):
        mask = tensor("int64", 1, 255, dynamic=True)
        (calls,) = plan(program(forward=[IDS, mask, POSITIONS, LOGITS]), Wishes()).requests
        self.assertEqual(
            [call.shapes for call in calls[:2]], [((1, 64), (1, 64), (64,)), ((1, 1), (1, 1), (1,))]
        )
        without_a_cache = program(operators=(), forward=[IDS, POSITIONS, LOGITS])
        self.assertEqual(described(without_a_cache), [[("forward", None, None, 1)]])

    def test_features_and_their_length_are_no_decoder(self):
        facts = program(forward=[EMBEDDINGS, ONE_POSITION, LOGITS])
        self.assertEqual(described(facts), [[("forward", None, None, 1)]])

    def test_a_text_encoder_gets_the_prompt_and_the_decoder_its_length(self):
        facts = program(encoder=[IDS, EMBEDDINGS], text_decoder=[EMBEDDINGS, ONE_ID, ONE_POSITION, LOGITS])
        (calls,) = plan(facts, Wishes(prompt=20, steps=1)).requests
        step = ((1, 20, 32), (1, 1), (1,))
        self.assertEqual(
            [(call.phase, call.position, call.shapes) for call in calls],
            [("encode", None, ((1, 20),)), ("prefill", 0, step), ("decode", 1, step)],
        )

    def test_the_defaults_shrink_to_a_small_context(self):
        facts = program(metadata={"get_max_seq_len": 20}, forward=[ONE_ID, ONE_POSITION, LOGITS])
        self.assertEqual(described(facts), [[("forward", "prefill", 1, 10), ("forward", "decode", 1, 10)]])

    def test_an_image_goes_into_the_decoder_before_the_text(self):
        facts = program(
            text_decoder=[POSITIONS, EMBEDDINGS, LOGITS],
            token_embedding=[IDS, EMBEDDINGS],
            vision=[tensor("float32", 1, 3, 64, 64), tensor("float32", 1, 16, 32)],
            sampler=[LOGITS, ONE_POSITION],
            classify=[tensor("float32", 1, 7), tensor("float32", 1, 2)],
        )
        other, calls = plan(facts, Wishes(prompt=9, steps=1)).requests
        self.assertEqual([call.method.name for call in other], ["classify"])
        self.assertEqual(
            [(call.method.name, call.phase, call.position, call.shapes[-1]) for call in calls],
            [
                ("vision", "encode", None, (1, 3, 64, 64)),
                ("text_decoder", "prefill", 0, (1, 16, 32)),
                ("token_embedding", "prefill", None, (1, 9)),
                ("text_decoder", "prefill", 16, (1, 9, 32)),
                ("sampler", "prefill", None, (1, 1000)),
                ("token_embedding", "decode", None, (1, 1)),
                ("text_decoder", "decode", 25, (1, 1, 32)),
                ("sampler", "decode", None, (1, 1000)),
            ],
        )

    def test_a_static_method_for_each_phase_makes_one_generation(self):
        facts = program(
            step=[ONE_ID, ONE_POSITION, LOGITS], fill=[tensor("int64", 1, 32), tensor("int64", 32), LOGITS]
        )
        expected = [("fill", "prefill", 32, 1), ("fill", "prefill", 8, 1), ("step", "decode", 1, 5)]
        self.assertEqual(described(facts, prompt=40, steps=5), [expected])

    def test_none_is_made_up_and_a_scalar_is_not(self):
        none, scalar = ({"dtype": dtype, "shape": None, "dynamic": False} for dtype in (None, "int"))
        self.assertEqual(
            plan(program(forward=[LOGITS, none, LOGITS]), Wishes()).calls()[0].shapes, ((1, 1000), ())
        )
        with self.assertRaisesRegex(Error, "input 2 of forward is a scalar"):
            plan(program(forward=[LOGITS, scalar, LOGITS]), Wishes())


class FilesTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def stated(self, document):
        (self.folder / "calls.json").write_text(json.dumps(document), encoding="utf-8-sig")
        return plan(program(forward=[IDS, POSITIONS, LOGITS]), Wishes(requests=self.folder / "calls.json"))

    def test_a_recordings_own_requests_are_made_again(self):
        planned = plan(program(forward=[IDS, POSITIONS, LOGITS]), Wishes(prompt=300, steps=4))
        self.assertEqual(self.stated({"schema": 1, "requests": _requests.to_json(planned.requests)}), planned)

    def test_each_request_starts_at_position_0(self):
        request = [{"method": "forward", "tokens": 5}, {"method": "forward", "tokens": 1, "count": 2}]
        self.assertEqual([call.position for call in self.stated([request, request]).calls()], [0, 5, 6] * 2)

    def test_a_bad_request_is_named(self):
        for call, expected in (
            ({"method": "run"}, 'request 1, call 1: `method` is "run", and the program has forward'),
            ({"token": 4}, "unknown key 'token'"),
            ({"tokens": 256}, "takes at most 255"),
            ({"tokens": True}, "`tokens` must be a whole number"),
            ({"count": 0}, "`count` must be a whole number"),
            ({"phase": 3}, "`phase` must be a word"),
            ({"shapes": [[1, 4]]}, "each of the 2 inputs"),
            ({"shapes": [[1, 4], ["4"]]}, "lists of whole numbers"),
            ({"shapes": [[1, 4], [300]]}, r"input 2 of forward has the shape \[300\]"),
        ):
            with self.subTest(call), self.assertRaisesRegex(Error, f"calls.json: .*{expected}"):
                self.stated([[{"method": "forward", **call}]])
        for document in ([], [[]], [{"method": "forward"}], {"schema": 1}):
            with self.assertRaisesRegex(Error, "must list requests"):
                self.stated(document)

    def test_weights_beside_a_program_leave_out_another_programs(self):
        for name in ("a.pte", "a.ptd", "b.pte", "b.ptd", "foundation.ptd"):
            (self.folder / name).write_bytes(bytes(100))
        for external_bytes, expected in ((80, ["a.ptd"]), (160, ["a.ptd", "foundation.ptd"])):
            found = _weights.beside(self.folder / "a.pte", external_bytes)
            self.assertEqual([each.name for each in found], expected)


class SizesTest(unittest.TestCase):
    def test_the_etrecord_says_which_axis_is_dynamic(self):
        method = methods_of(real("dynamic"))["forward"]
        dimensions = _sizes.in_etrecord(method, PROGRAMS / "dynamic/model.etrecord")
        self.assertEqual(_sizes.resized(method, dimensions, 8).shapes, ((8, 32),))
        with self.assertRaisesRegex(Error, r"its largest inputs are \[1024, 32\]"):
            _sizes.those_that_reach(method, dimensions, 2048)

    def test_without_one_the_axes_are_tried(self):
        features, mask = tensor("float32", 8, 128, 128, dynamic=True), tensor("bool", 8, 128, dynamic=True)
        method = methods_of(program(forward=[features, mask, LOGITS]))["forward"]

        def runs(call):
            return call.shapes[0][2] == 128 and call.shapes[0][:2] == call.shapes[1]

        dimensions = _sizes.by_trying(method, [16, 64], runs)
        self.assertEqual(_sizes.resized(method, dimensions, 16).shapes, ((8, 16, 128), (8, 16)))
        self.assertEqual(_sizes.on_axes(method, [1]), dimensions)
        with self.assertRaisesRegex(Error, "has an axis 3"):
            _sizes.on_axes(method, [3])


unittest.main()
