/* The document around the page's style and script, which make builds from reader/web/page. */
#include "reader/web/document.h"

#include "reader/os/self.h"

static const signed char style[] = {
#include "page_style.inc"
};

static const signed char script[] = {
#include "page_script.inc"
};

int document_begin(struct writer *out, bool served, struct tb_error *error)
{
	char nonce[SECRET_BYTES];
	int status = secret_make(nonce, sizeof(nonce), error);

	if (status)
		return status;
	writer_printf(out,
		      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "script-src 'nonce-%s'; style-src 'nonce-%s'; img-src data:; %s"
		      "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'\">\n"
		      "<meta name=\"referrer\" content=\"no-referrer\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width\">\n"
		      "<link rel=\"icon\" href=\"data:,\">\n<title>tbuf</title>\n"
		      "<style nonce=\"%s\">\n",
		      nonce, nonce, served ? "connect-src 'self'; " : "", nonce);
	writer_bytes(out, style, sizeof(style));
	writer_printf(out, "</style>\n<script type=\"module\" nonce=\"%s\">\n", nonce);
	writer_bytes(out, script, sizeof(script));
	writer_text(out, "</script>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n");
	return TB_OK;
}

void document_end(struct writer *out)
{
	writer_text(out, "</body>\n</html>\n");
}
