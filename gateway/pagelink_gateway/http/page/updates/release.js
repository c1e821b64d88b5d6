// Reading the chosen files of a release, for POST /updates. The gateway judges the images.
/** @import {Schema} from "../types.js" */
import {Problem} from "../problem.js";

const MANIFEST_FORMAT = 1,
  IMAGES = 2,
  MAX_IMAGE_BYTES = 1 << 20,
  MAX_MANIFEST_BYTES = 4 << 20;
const HEX = Array.from({length: 256}, (_, byte) => byte.toString(16).padStart(2, "0"));

/** @param {Uint8Array} bytes */
const hex = (bytes) => Array.from(bytes, (byte) => HEX[byte]).join("");

/** @param {File} file @param {number} limit */
async function bytesOf(file, limit) {
  if (file.size > limit)
    throw new Problem(`${file.name} is larger than ${limit >> 20} MB, so it is no part of a release.`);
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Problem(`${file.name} has changed or gone since it was chosen. Choose the files again.`);
  }
}

/** Windows PowerShell writes UTF-16. @param {Uint8Array} bytes */
function textOf(bytes) {
  const encoding = {fffe: "utf-16le", feff: "utf-16be"}[hex(bytes.subarray(0, 2))] ?? "utf-8";
  return new TextDecoder(encoding).decode(bytes);
}

/** @param {File} manifest @returns {Promise<{schema: Schema | null, mtu?: number}>} */
async function schemaAndMtuIn(manifest) {
  const text = textOf(await bytesOf(manifest, MAX_MANIFEST_BYTES));
  try {
    const {format, schema, mtu} = JSON.parse(text);
    if (format > MANIFEST_FORMAT)
      throw new Problem(`${manifest.name} has format ${format}, which needs a newer pagelink.`);
    if (schema === null) return {schema, mtu};
    if (typeof schema.descriptors !== "string") throw new TypeError(); // atob would decode the word "null"
    const descriptors = hex(Uint8Array.from(atob(schema.descriptors), (letter) => letter.charCodeAt(0)));
    return {schema: {descriptors, reading_type: schema.reading_type, command_type: schema.command_type}, mtu};
  } catch (error) {
    throw error instanceof Problem ? error : new Problem(`${manifest.name} is damaged. Copy the release again.`);
  }
}

/** @param {File[]} chosen */
export async function readRelease(chosen) {
  // macOS leaves a hidden ._slot0.bin beside each file on a stick or in an archive.
  const files = chosen.filter((file) => !file.name.startsWith("."));
  const binaries = files.filter((file) => /\.bin$/i.test(file.name));
  const manifests = files.filter((file) => /\.json$/i.test(file.name));
  if (binaries.length !== IMAGES || manifests.length > 1) {
    throw new Problem("Choose the files of one release together: slot0.bin, slot1.bin and release.json.");
  }
  const images = binaries.map(async (file) => ({name: file.name, data: hex(await bytesOf(file, MAX_IMAGE_BYTES))}));
  return {images: await Promise.all(images), ...(manifests.length ? await schemaAndMtuIn(manifests[0]) : {})};
}
