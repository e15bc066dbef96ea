"""Uses the HTML report in headless Chromium, as a person would."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from glob import glob

DRIVER = shutil.which("chromedriver")
if not DRIVER or not importlib.util.find_spec("selenium"):
    print("skipped: it needs chromedriver and selenium")
    sys.exit(77)

from selenium import webdriver  # noqa: E402
from selenium.webdriver import ActionChains, Keys  # noqa: E402
from selenium.webdriver.chrome.service import Service  # noqa: E402
from selenium.webdriver.support.select import Select  # noqa: E402


def linked(case):
    return [f"testdata/{case}/run.etdp", "--etrecord", f"testdata/{case}/model.etrecord"]


def report(*arguments):
    return json.loads(subprocess.check_output([os.environ["INSPECT"], *arguments, "--json"]))


CONVNEXT = "testdata/programs/convnext"
LLAMA = [f"testdata/programs/llama_8da4w/{name}" for name in ("run.etdp.gz", "model.pte", "model.etrecord")]
WIDER = ["diff", "testdata/programs/cnn_xnnpack", "testdata/programs/cnn_wide"]
EVERY_KIND_OF_PAGE = [
    [CONVNEXT],
    LLAMA,
    ["testdata/requests/multimodal"],
    ["testdata/vendors/qnn_split"],
    ["testdata/mlp/run.etdp"],
    ["testdata/failed/kernel"],
    WIDER,
    ["graph", "testdata/nested_cond/model.etrecord"],
    ["memory", "testdata/programs/whisper"],
    ["size", "testdata/programs/whisper"],
    ["trend", "testdata/trend/history.ndjson"],
]


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        # Chromium's sandbox refuses to start as root, which is who CI is.
        for flag in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1300,1500"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(service=Service(DRIVER), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, *arguments):
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/page.html"
            subprocess.run([os.environ["INSPECT"], *arguments, "--format", "html", "-o", path], check=True)
            self.browser.get(f"file://{path}")
            return os.path.getsize(path)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
        )

    def button(self, text, within="main"):
        buttons = self.browser.find_elements("css selector", f"{within} button")
        return buttons[[text in each for each in self.texts(f"{within} button")].index(True)]

    def entries(self, selector):
        """The first value of each term in the lists there."""
        pairs = zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd"), strict=True)
        return dict(reversed(list(pairs)))

    def emulate(self, command, settings, undo):
        self.browser.execute_cdp_cmd(f"Emulation.{command}", settings)
        self.addCleanup(self.browser.execute_cdp_cmd, f"Emulation.{undo}", {})

    def test_every_page_reads_on_a_phone(self):
        phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
        self.emulate("setDeviceMetricsOverride", phone, "clearDeviceMetricsOverride")
        for arguments in EVERY_KIND_OF_PAGE:
            with self.subTest(arguments):
                self.open(*arguments)
                self.assertNotRegex(self.find("body").text, r"\[object |\b(undefined|NaN|null|false)\b")
                self.assertGreater(len(self.texts("main section")), 0)
                self.assertEqual(
                    self.browser.execute_script("return document.documentElement.scrollWidth"), 360
                )
                heights = self.browser.execute_script(
                    "return [...document.querySelectorAll('svg text')]"
                    ".map((e) => e.getBoundingClientRect().height)"
                )
                self.assertGreaterEqual(min(heights, default=8), 8)

    def test_every_colour_of_a_picture_is_in_its_legend(self):
        unexplained = """
            const colours = (card, selector) => [...card.querySelectorAll(selector)].map((e) =>
                getComputedStyle(e)[e instanceof SVGElement ? "fill" : "backgroundColor"]);
            return [...document.querySelectorAll("section")].flatMap((card) =>
                colours(card, ".box, .point, .tensor, .split div, rect").map((colour) =>
                    colours(card, ".key i, .legend i").includes(colour) ? "" : card.ariaLabel));"""
        for arguments in ([CONVNEXT], ["memory", "testdata/programs/whisper"], ["size", CONVNEXT]):
            self.open(*arguments)
            self.assertEqual(set(self.browser.execute_script(unexplained)), {""})

    def test_the_page_follows_the_systems_dark_mode(self):
        self.open(*linked("mlp"))
        light = self.find("body").value_of_css_property("background-color")
        dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
        self.emulate("setEmulatedMedia", dark, "setEmulatedMedia")
        self.open(*linked("mlp"))
        self.assertNotEqual(self.find("body").value_of_css_property("background-color"), light)

    def test_the_findings_are_those_of_advise_and_lead_to_the_graph(self):
        self.open(CONVNEXT)
        findings = report("advise", CONVNEXT)["rows"]
        self.assertEqual(
            self.texts(".findings .action"), [row["action"].replace("`", "") for row in findings]
        )
        self.assertEqual(self.texts(".findings pre")[0].split("\n"), findings[0]["change"])
        self.find(".findings .link").click()
        self.assertEqual(self.entries("#node")["module"], findings[0]["where"][0] + " (Conv2d)")

    def test_the_conditions_tokens_and_heap_are_those_of_the_commands(self):
        case = "testdata/requests/multimodal"
        self.open(case)
        tokens = report("tokens", case)
        self.assertIn(f"ExecuTorch {tokens['recording']['executorch']}", self.entries("main")["ran on"])
        self.assertEqual(self.entries("main")["phases"], "stated by the recording")
        (rate,) = [
            row["tokens_per_second"] for row in tokens["rows"] if row["phase"] == "decode" and row["tokens"]
        ]
        self.assertEqual(self.entries('[aria-label="Tokens"]')["decode"], f"{rate:,.0f} tokens/s")
        self.open(CONVNEXT)
        heap = report("memory", CONVNEXT)["footprint"]["heap_bytes"]
        self.assertEqual(self.entries('[aria-label="Memory"]')["heap, estimated"], f"{heap / 2**20:.2f} MiB")

    def test_the_table_groups_as_by_does(self):
        self.open(CONVNEXT)
        for name, by in [("operator", "op"), ("line", "source"), ("backend", "backend")]:
            Select(self.find("#group")).select_by_visible_text(name)
            shares = sorted(
                (row["typical_share"] for row in report(CONVNEXT, "--by", by)["rows"]), reverse=True
            )
            self.assertEqual(self.texts("#rows td:first-child"), [f"{share:.1%}" for share in shares])
        Select(self.find("#group")).select_by_visible_text("module")
        self.assertEqual(self.texts("#rows td:last-child")[:3], ["(root)", "features", "features.1"])
        self.find("#filter").send_keys("block.2 features.3")
        self.assertEqual(
            sorted(self.texts("#rows td:last-child")), ["features.3.0.block.2", "features.3.1.block.2"]
        )

    def test_line_numbers_are_whole(self):
        self.open(*LLAMA)
        clipped = """return [...document.querySelectorAll(".rows, td.line")]
            .filter((e) => e.scrollWidth > e.clientWidth).length"""
        self.assertIn("sdpa.py:63", self.texts("td.line"))
        self.assertEqual(self.browser.execute_script(clipped), 0)

    def test_the_graph_starts_folded_and_opens_by_click(self):
        self.open(CONVNEXT)
        self.assertIn("11 partitions of XnnpackBackend", self.find("#splits").text)
        folded = self.texts(".graph-box b")
        self.assertIn("▸ features.1", folded)
        self.assertIn("layer_norm", self.button("▸ features.1", "#graph").text)
        self.button("▸ features.1", "#graph").click()
        self.assertIn("▸ features.1.0", self.texts(".graph-box b"))
        self.browser.switch_to.active_element.send_keys(Keys.ENTER)
        self.assertEqual(self.texts(".graph-box b"), folded)

    def test_a_splitting_node_lies_between_two_outlines_and_tells_its_shapes_line_and_time(self):
        self.open(CONVNEXT)
        self.button("layer_norm ×9", "#splits").click()
        node = self.entries("#node")
        self.assertEqual(node["splits"], "partition 1 from partition 2")
        self.assertEqual((node["outputs"][:23], node["line"]), ("float32 [1, 16, 16, 16]", "convnext.py:34"))
        (row,) = [
            row
            for row in report(CONVNEXT, "--by", "work")["rows"]
            if (row["module"], row["key"]) == ("features.0.1", "native_layer_norm")
        ]
        self.assertEqual(node["time"], f"{row['typical'] * 1000:#.3g} µs, {row['typical_share']:.1%}")
        outlines = self.browser.find_elements("css selector", ".outline.partition")
        box = self.find(".graph-box.selected").rect
        above = [each.text for each in outlines if each.rect["y"] + each.rect["height"] < box["y"]]
        below = [each.text for each in outlines if each.rect["y"] > box["y"] + box["height"]]
        self.assertEqual(set(above), {"part of partition 1"})
        self.assertIn("part of partition 2", below)

    def test_the_graph_moves_with_the_mouse(self):
        self.open(CONVNEXT)
        pane = self.find("#graph")
        self.browser.execute_script("arguments[0].scrollIntoView()", pane)
        mouse = ActionChains(self.browser, duration=0).move_to_element_with_offset(pane, -350, 100)
        mouse.click_and_hold().move_by_offset(0, -80).release().perform()
        self.assertEqual(pane.get_property("scrollTop"), 80)

    def test_an_opaque_partitions_time_is_not_given_to_its_nodes(self):
        self.open("testdata/vendors/ethosu_split")
        self.assertEqual([text.split()[-1] for text in self.texts("#splits button")], ["atan2"])
        self.find("#find").send_keys("convolution", Keys.ENTER)
        self.assertEqual(self.entries("#node")["time"], "no event times it alone")
        self.button("partition 1", "#graph .partition").click()
        self.assertRegex(self.entries("#node")["time"], r"^[\d,.]+ \w+, \d")

    def test_an_etrecord_alone_has_a_graph(self):
        self.open("graph", "testdata/shufflenet_v2_x0_5/model.etrecord")
        self.assertIn("15 partitions of XnnpackBackend", self.find("#splits").text)
        self.button("chunk ×13", "#splits").click()
        self.assertEqual(self.entries("#node")["splits"], "partition 1 from partition 2")
        self.assertNotIn("time", self.entries("#node"))

    def test_a_search_visits_nodes_and_the_graph_stays_small(self):
        self.open("testdata/deep_transformer")
        self.assertLess(len(self.texts(".graph-box")), 40)
        self.find("#find").send_keys("softmax")
        self.assertEqual(len(self.texts(".graph-box.found")), 32)
        self.find("#find").send_keys(*[Keys.ENTER] * 5)
        self.assertEqual(self.find("#found").text, "5 of 32")
        self.assertEqual(self.entries("#node")["module"], "layers.4.attention (Attention)")
        self.assertLess(len(self.texts(".graph-box")), 130)

    def test_a_flat_graph_is_folded_into_ranges_and_routes_only_its_short_edges(self):
        self.open(*linked("mlp"))
        boxes, nodes, edges, routed = self.browser.execute_script("""
            const chain = (count, reads) => graphTree({
                method: "m", partitions: [], inputs: [], outputs: [], values: [],
                nodes: Array.from({length: count}, (_, i) =>
                    ({name: `n${i}`, op: "add", module: "", inputs: reads(i), outputs: [i]}))});
            const {root} = chain(10000, (i) => i ? [i - 1] : []);
            const shown = shownBoxes(root, openAtFirst(root));
            const masked = chain(80, (i) => i ? [0, i - 1] : []);
            const {edges} = layOutGraph(masked, new Set(), () => ({width: 10, height: 10}));
            return [shown.map((box) => box.label), sumOf(shown, (box) => box.nodes.length),
                    edges.length, edges.filter((edge) => edge.points).length];""")
        self.assertEqual((len(boxes), boxes[1], nodes), (10, "n1000 … n1999", 10_000))
        self.assertEqual(edges, 79 + 78)
        self.assertTrue(79 < routed < 110, routed)

    def test_a_comparison_gives_its_verdict_and_what_changed(self):
        self.open(*WIDER)
        self.assertEqual(self.find(".headline").text, "Performance: forward is 233.8% slower")
        self.assertIn("blocks.0.expand.0 convolution", self.texts(".changes li")[0])
        self.assertEqual(self.entries("main")["file"], "17.0 KiB → 89.0 KiB (+422.6%)")
        self.assertIn("float32[16,3,3,4] → float32[64,3,3,16]", self.texts("#rows-layers td"))
        Select(self.find("#group")).select_by_visible_text("operator")
        self.assertEqual(self.texts("#rows td:last-child")[0], "convolution")

    def test_a_trend_marks_its_steps_and_stacks_its_layers(self):
        self.open("trend", "testdata/trend/history.ndjson")
        steps = self.texts("circle.step title")
        self.assertEqual([text.partition(":")[0] for text in steps], ["c3", "c5", "c6"])
        self.assertEqual([text.split()[-2] for text in steps], ["blocks.4", "blocks.11", "blocks.7"])
        self.assertEqual(len(self.texts('[aria-label="Layers"] polygon')), 10)
        self.assertEqual(len(self.texts("#rows tbody tr")), 7)

    def test_the_flame_graph_zooms_by_click_and_by_keyboard(self):
        self.assertLess(self.open(*linked("mobilenet_v2_xnnpack")), 1_000_000)
        block = '#flame [title^="18:"]'
        narrow = self.find(block).size["width"]
        self.find(block).click()
        self.assertGreater(self.find(block).size["width"], 5 * narrow)
        self.browser.switch_to.active_element.send_keys(Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ENTER)
        self.assertIn("features.18.0", self.find("#details").text)
        self.browser.switch_to.active_element.send_keys(Keys.ESCAPE)
        self.assertEqual(self.find(block).size["width"], narrow)

    def test_the_table_sorts_filters_and_shows_a_stack(self):
        self.open(*linked("mlp"))
        self.find("#rows th:nth-child(4) button").click()
        self.assertEqual(self.texts("#rows td:nth-child(4)")[-1], "relu")
        self.find("#rows th:nth-child(4) button").click()
        self.assertEqual(self.texts("#rows td:nth-child(4)")[0], "relu")
        self.find("#filter").send_keys("FC2")
        self.assertEqual(self.texts("#rows td:nth-child(5)"), ["fc2", "fc2"])
        self.find("#rows tbody tr").click()
        self.assertIn("models.py:16", self.find("#details .own").text)

    def test_layers_on_their_own_clock_have_a_flame_graph_and_a_table(self):
        self.open("testdata/vendors/qnn_split")
        self.assertIn("cycles", self.find('#flame-0 [title^="head:"]').get_attribute("title"))
        self.assertIn("head\u00a0~", self.texts("#rows-0 td"))
        self.assertNotIn("cycles", self.find("#rows").text)
        self.open("diff", "testdata/vendors/qnn_cnn", "testdata/vendors/qnn_slow")
        self.assertIn("head convolution", self.find("#rows-0 tbody tr").text)

    def test_a_slow_layer_is_plotted_below_its_peers(self):
        self.open("testdata/programs/convnext", "--warmup", "1")
        circles = self.browser.find_elements("css selector", "#rates circle")
        lowest = max(circles, key=lambda circle: float(circle.get_attribute("cy")))
        # ConvNeXt's 7x7 depthwise convolutions are the first layer of a block.
        self.assertRegex(lowest.get_attribute("textContent"), r"^convolution features\.\d\.\d\.block\.0:")

    def test_a_language_model_shows_bounds_and_positions(self):
        self.open(*LLAMA)
        self.assertEqual(self.entries("main")["phases"], "guessed from the times")
        self.assertIn("[1, ≤127, 4, 16]", self.texts("#details dd"))
        self.assertIn("≤ 8,323,072", self.texts("#details dd"))
        self.browser.find_element("xpath", "//button[contains(., 'decode')]").click()
        self.assertGreater(len(self.texts("#positions circle")), 20)

    def test_methods_and_themes_switch(self):
        self.open(*linked("unlike_methods"))
        self.find("#groups button:nth-child(2)").click()
        self.assertEqual(self.find("h1").text, "Profile of image")
        before = self.find("body").value_of_css_property("background-color")
        self.find("#theme").click()
        self.assertNotEqual(self.find("body").value_of_css_property("background-color"), before)

    def test_names_stay_text(self):
        self.open(*linked("odd_names"))
        self.assertIn("names.<b>bold</b>", self.texts("#rows td"))
        self.assertIn("</script>", self.find("#details").text)
        self.find("#find").send_keys("bold", Keys.ENTER)
        self.assertIn("<b>bold</b>", self.entries("#node")["module"])

    def test_a_large_model_draws_one_page_of_rows(self):
        self.open("testdata/deep_transformer/run.etdp.gz", *linked("deep_transformer")[1:])
        self.assertEqual(len(self.texts("#rows tbody tr")), 200)
        self.find(".more").click()
        self.assertEqual(len(self.texts("#rows tbody tr")), 1200)

    def test_a_size_zooms_into_a_module(self):
        self.open("size", "testdata/programs/whisper")
        self.assertIn("hold the same bytes", self.find(".notes").text)
        self.find('#flame [title^="decoder:"]').click()
        self.assertIn(
            "embed_tokens: 16.0 KiB", self.find('#flame [title^="embed_tokens"]').get_attribute("title")
        )

    def test_a_plan_draws_each_tensor_and_names_the_one_clicked(self):
        self.open("memory", "testdata/programs/whisper")
        self.find("#groups button:nth-child(2)").click()
        self.assertEqual(self.find("h1").text, "Memory of text_decoder")
        boxes = self.browser.find_elements("css selector", "#offsets .tensor")
        caches = [box for box in boxes if box.get_attribute("textContent").startswith("(KV cache)")]
        self.assertEqual(len(caches), 4)
        caches[0].click()
        self.assertIn("8,192 bytes", self.find("#details").text)

    def test_a_comparison_shows_both_distributions(self):
        self.open(
            "diff", "--base", *glob("testdata/cnn/repeats/*"), "--new", *glob("testdata/cnn_slower/repeats/*")
        )
        self.assertEqual(self.find("dd.slower").text, "slower")
        self.assertEqual((len(self.texts("circle.base")), len(self.texts("circle.new"))), (10, 5))


unittest.main()
