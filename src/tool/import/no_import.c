/* Stands in for the import in a build without hiredis. */
#include "tool/tool.h"

bool mcr_tool_import(struct mcr_load *load, MCR_UNUSED char **arguments)
{
    return MCR_FAIL(load->error,
                    "this memcounter-tool was built without hiredis, which import needs");
}
