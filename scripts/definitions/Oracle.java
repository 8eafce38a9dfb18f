// For each file named on stdin, prints one JSON line: its definitions as [name, code] pairs, by javac's parser.
import com.sun.source.tree.*;
import com.sun.source.util.JavacTask;
import java.util.*;
import javax.tools.*;

class Oracle {
  static List<String> pairs = new ArrayList<>();

  static void add(String name, Object code) {
    String withoutDocs = code.toString().replaceAll("(?s)/\\*\\*.*?\\*/", "").replaceAll("\\n\\s*", "");
    pairs.add("[\"" + name + "\",\"" + withoutDocs.hashCode() + "\"]");
  }

  static void read(ClassTree type, String owner) {
    String name = owner + type.getSimpleName();
    add(name, Arrays.asList(type.getModifiers(), type.getKind(), type.getTypeParameters(), type.getExtendsClause(), type.getImplementsClause()));
    for (Tree member : type.getMembers()) {
      if (member instanceof ClassTree inner) read(inner, name + ".");
      else if (member instanceof VariableTree field) add(name + "." + field.getName(), field);
      else if (member instanceof MethodTree method) add(name + "." + method.getName().toString().replace("<init>", type.getSimpleName()), method);
      else add(name, member);
    }
  }

  public static void main(String[] arguments) throws Exception {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
    for (Scanner paths = new Scanner(System.in); paths.hasNext(); pairs.clear()) {
      JavacTask task = (JavacTask) compiler.getTask(null, files, null, null, null, files.getJavaFileObjects(paths.next()));
      CompilationUnitTree file = task.parse().iterator().next();
      add("top-level", String.valueOf(file.getPackage()));
      for (Tree type : file.getTypeDecls()) {
        if (type instanceof ClassTree declared) read(declared, "");
        else add("top-level", type);
      }
      System.out.println(pairs);
    }
  }
}
