"""Uses the HTML report in headless Chromium, as a person would."""

import importlib.util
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
from selenium.webdriver import Keys  # noqa: E402
from selenium.webdriver.chrome.service import Service  # noqa: E402


def linked(case):
    return [f"testdata/{case}/run.etdp", "--etrecord", f"testdata/{case}/model.etrecord"]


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
        self.assertIn("head ~", self.texts("#rows-0 td"))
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
        case = "testdata/programs/llama_8da4w"
        self.open(f"{case}/run.etdp.gz", f"{case}/model.pte", f"{case}/model.etrecord", "--phase", "auto")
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
        self.assertEqual(self.find("h1").text, "Planned memory of text_decoder")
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
