// ESLint's rules for the page and its tests. Run it from the top of the tree.
import { fromTools } from './tools.js';

const globals = fromTools('globals');

export default [
	fromTools('@eslint/js').configs.recommended,
	{ rules: { eqeqeq: 'error', 'no-shadow': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
	{
		files: ['reader/web/page/**'],
		languageOptions: { globals: globals.browser },
		rules: {
			// Text from a trace stays text.
			'no-restricted-properties': ['error', { property: 'innerHTML' }, { property: 'outerHTML' },
				{ property: 'insertAdjacentHTML' }],
		},
	},
	// Parts of a test run in the browser.
	{ files: ['tests/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
