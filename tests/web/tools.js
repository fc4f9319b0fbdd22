// The npm packages of package.json, which `make node-tools` installs into the build folder.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = resolve(fileURLToPath(import.meta.url), '../../..');
export const BUILD = resolve(ROOT, process.env.BUILD ?? 'build');
export const TBUF = `${BUILD}/tbuf`;
export const fromTools = createRequire(`${ROOT}/build/node/`);
