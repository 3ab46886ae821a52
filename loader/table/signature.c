#include "table/signature.h"

#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"

static const char *skip_ignored(const char *text)
{
    for (;;) {
        if (*text == ' ')
            text++;
        else if (strncmp(text, ANONYMOUS, strlen(ANONYMOUS)) == 0)
            text += strlen(ANONYMOUS);
        else
            return text;
    }
}

bool ck_signature_matches(const char *signature, const char *name)
{
    if (*skip_ignored(name) == '\0')
        return false;
    for (int depth = 0;; signature++, name++) {
        signature = skip_ignored(signature);
        name = skip_ignored(name);
        if (*name == '\0')
            return depth == 0 && (*signature == '\0' || *signature == '(' || *signature == '<');
        if (*name != *signature)
            return false;
        depth += (*name == '<' || *name == '(') - (*name == '>' || *name == ')');
    }
}

struct ck_span ck_signature_stem(const char *signature)
{
    signature = skip_ignored(signature);
    return (struct ck_span){signature, strcspn(signature, "<(")};
}
