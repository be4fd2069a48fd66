# cmake -DFOLDER=... -DSCRIPTS=a.js,b.js -DOUTPUT=... -P EmbedPage.cmake
# Writes a C++ file that holds the report's page, with its style and scripts in it.
file(READ ${FOLDER}/page.html page)
file(READ ${FOLDER}/page.css style)
set(script "\"use strict\";\n")
string(REPLACE "," ";" names ${SCRIPTS})
foreach(name IN LISTS names)
    file(READ ${FOLDER}/${name} text)
    string(APPEND script "${text}")
endforeach()
string(REPLACE "/* STYLE */" "${style}" page "${page}")
string(REPLACE "// SCRIPT" "${script}" page "${page}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace mpitrace::analyzer {
extern const std::string_view page_template;
const std::string_view page_template = R\"page(${page})page\";
}
")
