// Connects the page to the game of src/lib.rs. Whatever comes from a script is set as `textContent`.
import init, { Game } from "./target/bindings/playground.js";

const LINES_OF_OUTPUT = 200;
const TYPING_PAUSE_MS = 200;

const script = /** @type {HTMLTextAreaElement} */ (element("script"));
const canvas = /** @type {HTMLCanvasElement} */ (element("canvas"));
const time = /** @type {HTMLInputElement} */ (element("time"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} text */
function withText(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/** Numbers the editor's lines, and marks the one of the error. @param {string} text @param {number} [line] */
function showError(text, line) {
  element("error").textContent = text;
  const numbers = script.value.split("\n").map((_, index) => withText("li", `${index + 1}`));
  numbers[(line ?? 0) - 1]?.classList.add("error");
  element("lines").replaceChildren(...numbers);
  script.style.minHeight = `${numbers.length + 1}lh`;
}

/** @param {string} text */
function showOutput(text) {
  const output = element("output");
  output.append(withText("div", text));
  if (output.childElementCount > LINES_OF_OUTPUT) output.firstChild?.remove();
}

function show() {
  const messages = game.take_messages();
  for (const message of messages) {
    if (message.is_error) showError(message.text, message.line);
    else showOutput(message.text);
    message.free();
  }
  if (messages.length > 0) element("output").scrollTop = element("output").scrollHeight;

  pen.clearRect(0, 0, canvas.width, canvas.height);
  const shape = game.shape();
  pen.fillStyle = shape.color;
  pen.fillRect(shape.x, shape.y, shape.size, shape.size);
  shape.free();
}

function frame() {
  requestAnimationFrame(frame);
  const seconds = Math.min(performance.now() - lastFrame, 50) / 1000;
  lastFrame = performance.now();
  try {
    if (!isPaused) {
      game.step(seconds);
      time.value = time.max = `${game.moments() - 1}`;
    }
    show();
  } catch (error) {
    if (!element("error").textContent) showError(`${error}`);
  }
}

/** @param {boolean} wanted */
function pause(wanted) {
  isPaused = wanted;
  element("pause").textContent = wanted ? "Play" : "Pause";
}

await init();
script.value = await (await fetch("box.lua")).text();
const game = new Game(script.value, canvas.width, canvas.height);
let [isPaused, lastFrame, typing] = [false, performance.now(), 0];

script.addEventListener("input", () => {
  showError("");
  clearTimeout(typing);
  typing = window.setTimeout(() => game.edit(script.value), TYPING_PAUSE_MS);
});
time.addEventListener("input", () => {
  pause(true);
  game.rewind(time.valueAsNumber);
});
element("pause").addEventListener("click", () => pause(!isPaused));
showError("");
frame();
