// The page in headless Chromium, from PATH or from CHROMIUM. With SCREENSHOT=file.png it also takes a picture.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, afterEach, beforeEach, test } from "node:test";
import { chromium } from "playwright-core";
import { serve } from "./serve.js";

const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const [server, browser] = [await serve(0), await chromium.launch({ executablePath })];
after(() => browser.close().then(server.close));

let page, original, crashes;
beforeEach(async () => {
  page = await browser.newPage({ viewport: { width: 1280, height: 620 } });
  page.setDefaultTimeout(15_000);
  crashes = [];
  page.on("pageerror", (error) => crashes.push(error));
  await page.goto(server.url);
  await page.waitForFunction(() => document.getElementById("time").max > 3);
  original = await page.inputValue("#script");
});
afterEach(async () => {
  await page.close();
  assert.deepEqual(crashes, []);
});

const edit = (from, to) => page.fill("#script", original.replace(from, to));
const frames = async (count) => {
  for (let i = 0; i < count; i++) await page.evaluate(() => new Promise(requestAnimationFrame));
};

/** The first pixel of the canvas that is fully painted. */
const box = () =>
  page.evaluate(() => {
    const { data } = document.getElementById("canvas").getContext("2d").getImageData(0, 0, 480, 360);
    const at = data.findIndex((value, index) => index % 4 === 3 && value === 255) - 3;
    return { x: (at / 4) % 480, y: Math.floor(at / 4 / 480), color: [...data.slice(at, at + 3)].join() };
  });

async function moves() {
  const before = await box();
  await frames(6);
  return JSON.stringify(await box()) !== JSON.stringify(before);
}

test("an edit reloads the script, and the box keeps its place", async () => {
  assert.ok(await moves());
  await page.click("#pause");
  await frames(2);
  const before = await box();
  await edit('"tomato" }', '"blue" } print("reloaded")');
  await page.waitForSelector("#output :text('reloaded')");
  assert.deepEqual(await box(), { ...before, color: "0,0,255" });
});

test("an error shows its line, and the old script goes on", async () => {
  await edit("local vx, vy =", "local vx, vy = =");
  assert.equal(await page.textContent("#lines .error"), "5");
  assert.match(await page.textContent("#error"), /box\.lua:5: unexpected symbol/);
  assert.ok(await moves());

  await edit("Box.y + vy", "Box.why + vy");
  assert.equal(await page.textContent("#lines .error"), "21");
  assert.match(await page.textContent("#error"), /field 'why'/);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
});

for (const [where, from] of [["a frame", "  Box.x, vx"], ["the top level", "local vx"]]) {
  test(`an endless loop in ${where} is stopped`, async () => {
    await edit(from, `while true do end ${from}`);
    await page.waitForSelector("#error:has-text('time limit')");
    await edit("Box = ", "print('mended') Box = ");
    await page.waitForSelector("#output :text('mended')");
    assert.ok(await moves());
  });
}

test("the slider rewinds time, and the game goes on from there", async () => {
  await frames(30);
  await page.fill("#time", "0");
  await frames(2);
  assert.deepEqual(await box(), { x: 40, y: 40, color: "255,99,71" });
  await page.fill("#time", "3");
  await frames(2);
  assert.ok((await box()).x > 40 && !(await moves()));
  await page.click("#pause");
  assert.ok(await moves());
});

test("what scripts print or raise stays text", async () => {
  const markup = "<img src=x onerror=alert(1)> %s é";
  await edit("Box = ", `print("${markup}") error("${markup}") Box = `);
  assert.equal(await page.textContent("#output div"), markup);
  assert.ok((await page.textContent("#error")).includes(markup));
  assert.equal(await page.locator("img").count(), 0);
});
